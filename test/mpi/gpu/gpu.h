// The application's side of a GPU. Each vendor implements it in one file, through dlopen.
#ifndef GPUIO_TEST_MPI_GPU_GPU_H_
#define GPUIO_TEST_MPI_GPU_GPU_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "fakes/drivers/control.h"

namespace suite {

enum class Memory {
  kHost,
  kPinned,
  kDevice,
  kManaged,
  kPool,
  kVirtual,  // Adjacent mappings that fill one reservation.
  kOtherContext,
  kSecondGpu,
  kSubDevice,
};

const char* name_of(Memory memory);

inline bool is_host(Memory memory) { return memory == Memory::kHost || memory == Memory::kPinned; }

enum class Stream { kDefault, kUnordered };

class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  virtual std::byte* data() const = 0;
  // What was asked for, unless the kind of memory comes in larger units.
  virtual size_t size() const = 0;

  // Complete on return and ordered with no other work, so they hide nobody's missing wait.
  virtual void upload(size_t offset, const void* from, size_t bytes) = 0;
  virtual void download(size_t offset, void* to, size_t bytes) const = 0;
};

struct DriverError {
  int code;
  const char* name;
};

// Members throw std::runtime_error when the driver fails.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual std::string vendor() const = 0;
  // Whether anyone in this process has initialised the driver. Asking does not.
  virtual bool initialised() const = 0;
  // Initialises the driver, creating no context on any device. False if there is no GPU.
  virtual bool start() = 0;

  virtual bool offers(Memory memory) const = 0;
  virtual std::unique_ptr<Buffer> allocate(Memory memory, size_t bytes) = 0;

  // Stands for a kernel that runs for a while and then fills a kDevice buffer.
  virtual bool has_default_stream() const = 0;
  virtual void fill_later(Stream stream, Buffer& buffer, int value, uint64_t delay_us) = 0;
  virtual void finish_fills() = 0;
  // What covers the fills queued so far on Stream::kUnordered: that stream, or in Level Zero a new
  // host-visible event that is signalled after them. It stays valid until the process ends.
  virtual void* order_handle() = 0;
  // The Level Zero context that this kind of memory belongs to. Null for other vendors.
  virtual void* context_handle(Memory) { return nullptr; }

  // Null on a real GPU.
  virtual const SoftgpuControl* control() const = 0;
  // What this driver reports after a kernel has crashed.
  virtual DriverError crash_error() const = 0;
};

// Null where the vendor's library is not installed.
std::unique_ptr<Gpu> load_cuda();
std::unique_ptr<Gpu> load_level_zero();
std::unique_ptr<Gpu> load_hip();

// The vendors that TEST_GPU selects (a name, or "any"), loaded but not initialised.
const std::vector<std::unique_ptr<Gpu>>& loaded_gpus();
// Starts the first of them that has a device. Null if none has.
Gpu* find_gpu();
Gpu& gpu();

// Also serves Memory::kHost, without touching a driver.
std::unique_ptr<Buffer> allocate(Memory memory, size_t bytes);
// Why tests of this kind of memory cannot run here, or "".
std::string why_unavailable(Memory memory);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_GPU_GPU_H_
