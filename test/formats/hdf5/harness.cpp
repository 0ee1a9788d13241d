#include "formats/hdf5/harness.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace suite {
namespace {

std::string new_path(Mode mode) {
  static int made = 0;
  int process = getpid();
  if (mode != Mode::kSerial) MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return "scratch-" + std::to_string(process) + '-' + std::to_string(made++) + ".h5";
}

bool owns_file(Mode mode) { return mode == Mode::kSerial || rank() == 0; }

}  // namespace

Pass::Pass(Memory memory, Mode mode)
    : memory(memory),
      mode(mode),
      path(new_path(mode)),
      access(H5Pcreate(H5P_FILE_ACCESS)),
      transfer(H5Pcreate(H5P_DATASET_XFER)) {
  if (mode != Mode::kSerial) H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  if (mode == Mode::kCollective) H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
}

Pass::~Pass() {
  close();
  for (const hid_t id : ids_) {
    if (H5Iis_valid(id) > 0) H5Idec_ref(id);
  }
  H5Pclose(access);
  H5Pclose(transfer);
  if (owns_file(mode)) std::remove(path.c_str());
}

hid_t Pass::keep(hid_t id) {
  EXPECT_GE(id, 0);
  ids_.push_back(id);
  return id;
}

void Pass::close() {
  if (file < 0) return;
  for (const hid_t id : ids_) {
    const H5I_type_t kind = H5Iis_valid(id) > 0 ? H5Iget_type(id) : H5I_BADID;
    if (kind == H5I_DATASET || kind == H5I_ATTR) H5Idec_ref(id);
  }
  EXPECT_EQ(H5Fget_obj_count(file, H5F_OBJ_ALL), 1);
  EXPECT_EQ(H5Iget_ref(file), 1);
  EXPECT_H5(H5Fclose(file));
  file = -1;
  if (mode != Mode::kSerial) barrier();
}

void Pass::reopen(unsigned flags) {
  close();
  file = H5Fopen(path.c_str(), flags, access);
}

hid_t Pass::space(const Dims& dims, const Dims& most) {
  return keep(H5Screate_simple(static_cast<int>(dims.size()), dims.data(),
                               most.empty() ? nullptr : most.data()));
}

hid_t Pass::slab(const Dims& dims, const Dims& start, const Dims& count) {
  const hid_t id = space(dims);
  EXPECT_H5(H5Sselect_hyperslab(id, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  return id;
}

hid_t Pass::share(const Dims& dims) {
  Dims start(dims.size());
  Dims count = dims;
  if (mode != Mode::kSerial) {
    count[0] /= ranks();
    start[0] = count[0] * rank();
  }
  return slab(dims, start, count);
}

hid_t Pass::chunked(const Dims& chunk, bool deflate) {
  const hid_t list = keep(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(list, static_cast<int>(chunk.size()), chunk.data());
  if (deflate) H5Pset_deflate(list, 1);
  return list;
}

hid_t Pass::create(hid_t type, hid_t space, hid_t properties, const char* name) {
  return keep(H5Dcreate2(file, name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
}

hid_t Pass::open(const char* name) { return keep(H5Dopen2(file, name, H5P_DEFAULT)); }

void* Pass::buffer(size_t bytes) {
  Bytes data = noise(bytes, buffers_.size() * 64 + rank());
  for (size_t i = 3; i < bytes; i += 4) data[i] = 0x40 | (data[i] & 1);
  buffers_.push_back(buffer_holding(data, memory));
  return buffers_.back()->data();
}

std::vector<Bytes> Pass::buffers() const {
  std::vector<Bytes> all;
  all.reserve(buffers_.size());
  for (const auto& buffer : buffers_) all.push_back(contents(*buffer));
  return all;
}

void Pass::round_trip(hid_t dataset, hid_t type, hid_t memory_space, hid_t file_space) {
  const hid_t shape = memory_space != H5S_ALL ? memory_space : keep(H5Dget_space(dataset));
  const size_t bytes = H5Sget_simple_extent_npoints(shape) * H5Tget_size(type);
  EXPECT_H5(H5Dwrite(dataset, type, memory_space, file_space, transfer, buffer(bytes)));
  reopen(H5F_ACC_RDONLY);
  EXPECT_H5(H5Dread(open(), type, memory_space, file_space, transfer, buffer(bytes)));
}

void compare(const std::vector<Mode>& modes, const std::function<void(Pass&)>& scenario,
             bool with_h5diff) {
  for (const Mode mode : modes) {
    SCOPED_TRACE("mode " + std::to_string(static_cast<int>(mode)));
    Pass host(Memory::kHost, mode);
    scenario(host);
    host.close();
    Pass device(Memory::kDevice, mode);
    scenario(device);
    device.close();

    const std::vector<Bytes> expected = host.buffers();
    const std::vector<Bytes> actual = device.buffers();
    for (size_t i = 0; i < expected.size(); ++i) EXPECT_BYTES(actual.at(i), expected[i]) << i;
    if (with_h5diff && rank() == 0) {
      // Loading an MPI into each shell would take most of the test's time.
      unsetenv("LD_PRELOAD");
      unsetenv("LD_LIBRARY_PATH");
      const std::string command = "h5diff -q " + host.path + ' ' + device.path;
      EXPECT_EQ(std::system(command.c_str()), 0) << command;
    }
  }
}

}  // namespace suite
