// Each scenario runs twice, on host and on device memory. netCDF on host memory is the oracle.
#ifndef GPUIO_TEST_NETCDF_HARNESS_H_
#define GPUIO_TEST_NETCDF_HARNESS_H_

#include <netcdf.h>
#include <netcdf_meta.h>
#if NC_HAS_PARALLEL
#include <netcdf_par.h>
#endif

#include "formats/wrapper/checks.h"
#include "mpi/harness/file.h"

#define EXPECT_NC(call) EXPECT_EQ(call, NC_NOERR)

namespace suite {

using Sizes = std::vector<size_t>;

struct Format {
  int mode;
  bool parallel = false;
};

inline const Format kClassic{NC_64BIT_DATA};
inline const Format kNetcdf4{NC_NETCDF4};

// The forms of a data call differ only in how many pointers come before the buffer. It takes five.
inline int call_by_name(const std::string& name, int file, int variable,
                        const std::vector<const void*>& all) {
  using Function =
      int (*)(int, int, const void*, const void*, const void*, const void*, const void*);
  const auto function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name.c_str()));
  return function(file, variable, all[0], all[1], all[2], all[3], all[4]);
}

// One pass through a scenario, on a new file in define mode.
class Pass {
 public:
  Pass(Memory memory, Format format)
      : memory(memory), scratch_({}, format.parallel ? MPI_COMM_WORLD : MPI_COMM_SELF) {
#if NC_HAS_PARALLEL
    if (format.parallel) {
      EXPECT_NC(nc_create_par(path(), format.mode, MPI_COMM_WORLD, MPI_INFO_NULL, &id_));
      return;
    }
#endif
    EXPECT_NC(nc_create(path(), format.mode, &id_));
  }
  ~Pass() { close(); }
  operator int() const { return id_; }

  int dimension(size_t length) {
    int id = -1;
    EXPECT_NC(nc_def_dim(id_, name().c_str(), length, &id));
    return id;
  }

  int define_over(nc_type type, const Ints& dimensions) {
    int id = -1;
    EXPECT_NC(nc_def_var(id_, name().c_str(), type, static_cast<int>(dimensions.size()),
                         dimensions.data(), &id));
    return id;
  }

  int define(nc_type type, const Sizes& shape) {
    Ints dimensions;
    for (const size_t length : shape) dimensions.push_back(dimension(length));
    return define_over(type, dimensions);
  }

  // Its final contents are compared.
  template <class T>
  T* buffer(const std::vector<T>& values) {
    buffers_.push_back(allocate(memory, values.size() * sizeof(T)));
    buffers_.back()->upload(0, values.data(), values.size() * sizeof(T));
    return reinterpret_cast<T*>(buffers_.back()->data());
  }

  // So is this.
  void note(int status) { statuses.push_back(status); }

  void close() {
    if (id_ < 0) return;
    EXPECT_NC(nc_close(std::exchange(id_, -1)));
    MPI_Barrier(scratch_.comm());
  }

#if NC_HAS_PARALLEL
  void reopen_in_parallel() {
    close();
    EXPECT_NC(nc_open_par(path(), NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &id_));
  }
#endif

  // The buffers, and then all of a classic file, or else each variable as it is stored.
  std::vector<Bytes> results() {
    close();
    std::vector<Bytes> all;
    all.reserve(buffers_.size());
    for (const auto& buffer : buffers_) all.push_back(contents(*buffer));
    if (scratch_.read(0, 1) == Bytes{'C'}) {
      all.push_back(scratch_.contents());
      return all;
    }
    int file = -1;
    int variables = 0;
    EXPECT_NC(nc_open(path(), NC_NOWRITE, &file));
    EXPECT_NC(nc_inq_nvars(file, &variables));
    for (int i = 0; i < variables; ++i) all.push_back(stored(file, i));
    EXPECT_NC(nc_close(file));
    return all;
  }

  Memory memory;
  Ints statuses;

 private:
  static Bytes stored(int file, int variable) {
    nc_type type = NC_NAT;
    int rank = 0;
    Ints dimensions(8);
    size_t size = 0;
    EXPECT_NC(nc_inq_var(file, variable, nullptr, &type, &rank, dimensions.data(), nullptr));
    EXPECT_NC(nc_inq_type(file, type, nullptr, &size));
    for (int d = 0; d < rank; ++d) {
      size_t length = 0;
      EXPECT_NC(nc_inq_dimlen(file, dimensions[d], &length));
      size *= length;
    }
    Bytes bytes(size + 1);
    EXPECT_NC(nc_get_var(file, variable, bytes.data()));
    return bytes;
  }

  const char* path() const { return scratch_.path().c_str(); }
  std::string name() { return "n" + std::to_string(names_++); }

  Scratch scratch_;
  int id_ = -1;
  int names_ = 0;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

inline void compare(const std::vector<Format>& formats,
                    const std::function<void(Pass&)>& scenario) {
  for (const Format format : formats) {
    SCOPED_TRACE("mode " + std::to_string(format.mode));
    Pass host(Memory::kHost, format);
    scenario(host);
    const std::vector<Bytes> expected = host.results();
    Pass device(Memory::kDevice, format);
    scenario(device);
    const std::vector<Bytes> actual = device.results();
    EXPECT_EQ(device.statuses, host.statuses);
    for (size_t i = 0; i < expected.size(); ++i) EXPECT_BYTES(actual.at(i), expected[i]) << i;
  }
}

}  // namespace suite

#endif  // GPUIO_TEST_NETCDF_HARNESS_H_
