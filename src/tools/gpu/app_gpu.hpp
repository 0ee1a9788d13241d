// A GPU as an application uses it. Unlike gpuio itself, this initialises the driver.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gpuio::tools {

using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

enum class Copy { kToHost, kToDevice };

// Equal rows of bytes inside a larger array. Pitches are in bytes, and a slice's is a multiple of
// a row's.
struct Box {
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t slices = 1;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
};

// Failures are thrown as std::runtime_error. Memory must not outlive its AppGpu.
class AppGpu {
 public:
  AppGpu() = default;
  AppGpu(const AppGpu&) = delete;
  AppGpu& operator=(const AppGpu&) = delete;
  virtual ~AppGpu() = default;

  virtual std::string api() const = 0;
  virtual std::string name() const = 0;
  virtual std::string driver() const = 0;                  // The library's path.
  virtual std::vector<std::string> all_names() const = 0;  // Of the driver's devices.

  virtual Memory allocate_device(std::size_t bytes) = 0;
  virtual Memory allocate_pinned(std::size_t bytes) = 0;

  // When a copy returns, its host memory may be read or reused.
  virtual void copy(Copy way, std::byte* host, std::byte* device, std::size_t bytes) = 0;
  // The box starts at `device`, and is packed in `host`.
  virtual void copy_box(Copy way, std::byte* host, std::byte* device, const Box& box) = 0;
  virtual void copy_on_device(std::byte* to, std::byte* from, std::size_t bytes) = 0;

  // Waits for copies to the device, which CUDA may finish after they return.
  virtual void synchronize() = 0;
};

struct GpuApi {
  std::string option;  // As --gpu spells it.
  std::string title;
  // Null if this build lacks the API. Throws LibraryNotLoaded if there is no driver.
  std::unique_ptr<AppGpu> (*open)(int ordinal);
};

const std::vector<GpuApi>& gpu_apis();

// `vendor` is "cuda", "ze", "hip", or "auto" for the first that has a device. `ordinal` wraps
// around the number of devices, so a rank can pass its number.
std::unique_ptr<AppGpu> open_app_gpu(std::string_view vendor, int ordinal);

}  // namespace gpuio::tools
