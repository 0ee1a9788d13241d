// The oracle is the stock library: HDF5's own functions, called past gpuio's wrapper.
#ifndef GPUIO_TEST_COMPRESS_HARNESS_H_
#define GPUIO_TEST_COMPRESS_HARNESS_H_

#include <dlfcn.h>
#include <hdf5.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "formats/wrapper/checks.h"

#define EXPECT_H5(call) EXPECT_GE(call, 0) << #call

namespace suite::compression {

using Dims = std::vector<hsize_t>;

template <class Function>
Function* stock(const char* name) {
  Dl_info info{};
  dladdr(dlsym(RTLD_DEFAULT, "H5get_libversion"), &info);
  return reinterpret_cast<Function*>(dlsym(dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name));
}
#define STOCK(name) ::suite::compression::stock<decltype(name)>(#name)

// The chunks that HDF5 itself has deflated or inflated, in this process.
inline int library_chunks = 0;

// Whether gpuio takes collective writes under this HDF5.
inline bool takes_collectives() {
  return (H5_VERS_MAJOR == 1 && H5_VERS_MINOR == 10 && H5_VERS_RELEASE == 8) ||
         (H5_VERS_MAJOR == 1 && H5_VERS_MINOR == 14) || (H5_VERS_MAJOR == 2 && H5_VERS_MINOR == 2);
}

inline hsize_t product(const Dims& dims) {
  return std::accumulate(dims.begin(), dims.end(), hsize_t{1}, std::multiplies<>());
}

// A file with one dataset. It closes the identifiers that it is given.
class Scratch {
 public:
  explicit Scratch(bool in_parallel) : parallel(in_parallel) {
    static int made = 0;
    int process = getpid();
    if (parallel) MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    path = "compress-" + std::to_string(process) + '-' + std::to_string(made++) + ".h5";
    if (parallel) H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    H5Pset_obj_track_times(creation, false);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    close();
    for (const hid_t id : ids_) H5Idec_ref(id);
    if (!parallel || rank() == 0) std::remove(path.c_str());
  }

  hid_t keep(hid_t id) {
    EXPECT_GE(id, 0);
    return ids_.emplace_back(id);
  }

  hid_t space(const Dims& dims, const Dims& most = {}) {
    return keep(H5Screate_simple(static_cast<int>(dims.size()), dims.data(),
                                 most.empty() ? nullptr : most.data()));
  }

  hid_t slab(const Dims& dims, const Dims& start, const Dims& count, const Dims& stride = {}) {
    const hid_t id = space(dims);
    EXPECT_H5(product(count) == 0 ? H5Sselect_none(id)
                                  : H5Sselect_hyperslab(id, H5S_SELECT_SET, start.data(),
                                                        stride.empty() ? nullptr : stride.data(),
                                                        count.data(), nullptr));
    return id;
  }

  // After the filters have been set in `creation`.
  void create(hid_t type, const Dims& dims, const Dims& chunk, const Dims& most = {}) {
    if (parallel) {
      MPI_Info info = MPI_INFO_NULL;
      MPI_Info_create(&info);
      for (const auto& [key, value] : hints) MPI_Info_set(info, key, value);
      H5Pset_fapl_mpio(access, MPI_COMM_WORLD, info);
      MPI_Info_free(&info);
    }
    const hid_t timeless = keep(H5Pcreate(H5P_FILE_CREATE));
    H5Pset_obj_track_times(timeless, false);
    file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless, access);
    H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
    dataset = H5Dcreate2(file, "data", type, space(dims, most), H5P_DEFAULT, creation, cache);
    EXPECT_GE(dataset, 0);
  }

  void close() {
    if (file < 0) return;
    EXPECT_H5(H5Dclose(dataset));
    EXPECT_EQ(H5Fget_obj_count(file, H5F_OBJ_ALL), 1);
    EXPECT_H5(H5Fclose(std::exchange(file, -1)));
    if (parallel) barrier();
  }

  void reopen(unsigned flags = H5F_ACC_RDWR) {
    close();
    file = H5Fopen(path.c_str(), flags, access);
    dataset = H5Dopen2(file, "data", cache);
  }

  // Closes the file, and has the stock library read all of it alone.
  Bytes stored(hid_t type) {
    close();
    const hid_t alone = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t data = H5Dopen2(alone, "data", H5P_DEFAULT);
    Bytes all(H5Sget_simple_extent_npoints(keep(H5Dget_space(data))) * H5Tget_size(type));
    EXPECT_H5(STOCK(H5Dread)(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()));
    H5Dclose(data);
    H5Fclose(alone);
    if (parallel) barrier();
    return all;
  }

  const bool parallel;
  std::string path;
  std::vector<std::pair<const char*, const char*>> hints;

 private:
  std::vector<hid_t> ids_;

 public:
  const hid_t access = keep(H5Pcreate(H5P_FILE_ACCESS));
  const hid_t creation = keep(H5Pcreate(H5P_DATASET_CREATE));
  const hid_t cache = keep(H5Pcreate(H5P_DATASET_ACCESS));
  const hid_t transfer = keep(H5Pcreate(H5P_DATASET_XFER));
  hid_t file = -1;
  hid_t dataset = -1;
};

template <class T>
Bytes bytes_of(const std::vector<T>& values) {
  Bytes bytes(values.size() * sizeof(T));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return bytes;
}

}  // namespace suite::compression

#endif  // GPUIO_TEST_COMPRESS_HARNESS_H_
