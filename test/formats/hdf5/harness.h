// Each scenario runs twice, on host and on device memory. HDF5 on host memory is the oracle.
#ifndef GPUIO_TEST_HDF5_HARNESS_H_
#define GPUIO_TEST_HDF5_HARNESS_H_

#include <hdf5.h>

#include <functional>

#include "formats/wrapper/checks.h"

#define EXPECT_H5(call) EXPECT_GE(call, 0) << #call

namespace suite {

using Dims = std::vector<hsize_t>;

enum class Mode { kSerial, kIndependent, kCollective };

// One pass through a scenario. It closes the identifiers that it is given.
class Pass {
 public:
  Pass(Memory memory, Mode mode);
  ~Pass();

  hid_t keep(hid_t id);
  void reopen(unsigned flags);
  void close();

  hid_t space(const Dims& dims, const Dims& most = {});
  hid_t slab(const Dims& dims, const Dims& start, const Dims& count);
  // This rank's rows, or all of them in a serial file.
  hid_t share(const Dims& dims);
  hid_t chunked(const Dims& chunk, bool deflate = false);
  hid_t create(hid_t type, hid_t space, hid_t properties = H5P_DEFAULT, const char* name = "data");
  hid_t open(const char* name = "data");

  // Noise in which every float and double is finite. Its final contents are compared.
  void* buffer(size_t bytes);
  std::vector<Bytes> buffers() const;

  // Writes from one new buffer, and after reopening the file read-only reads into another.
  void round_trip(hid_t dataset, hid_t type, hid_t memory_space, hid_t file_space);

  Memory memory;
  const Mode mode;
  const std::string path;
  hid_t access;
  hid_t transfer;
  hid_t file = -1;

 private:
  std::vector<hid_t> ids_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

// Compares the buffers, and the files with h5diff.
void compare(const std::vector<Mode>& modes, const std::function<void(Pass&)>& scenario,
             bool with_h5diff = true);

inline const std::vector<Mode> kEveryMode{Mode::kSerial, Mode::kIndependent, Mode::kCollective};
// Those in which filters can be written.
inline const std::vector<Mode> kFilterModes{Mode::kSerial, Mode::kCollective};

}  // namespace suite

#endif  // GPUIO_TEST_HDF5_HARNESS_H_
