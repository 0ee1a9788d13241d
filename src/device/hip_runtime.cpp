#include "device/hip_runtime.hpp"

#include <exception>
#include <thread>

#include "support/pages.hpp"

namespace gpuio::hip {
namespace {

// Makes a device current, and lifts the bans of another thread's graph capture, for one scope.
class Scope {
 public:
  Scope(const Symbols& hip, int device) : hip_(hip), device_(device) {
    result_ = hip.hipGetDevice(&outer_);
    if (result_ == hipSuccess && outer_ != device) result_ = hip.hipSetDevice(device);
    exchange_mode();
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    exchange_mode();
    if (result_ == hipSuccess && outer_ != device_) static_cast<void>(hip_.hipSetDevice(outer_));
  }

  hipError_t result() const { return result_; }

 private:
  void exchange_mode() {
    // If the first exchange fails, a second would leave the thread in our mode.
    relax_ = relax_ && hip_.hipThreadExchangeStreamCaptureMode(&mode_) == hipSuccess;
  }

  const Symbols& hip_;
  int device_;
  int outer_ = 0;
  hipError_t result_;
  bool relax_ = hip_.hipThreadExchangeStreamCaptureMode != nullptr;
  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
};

}  // namespace

bool Runtime::started() const {
  if (version_ != 0) return true;
  if (hsa.present() && !hsa.started()) return false;
  unnoticed([&] {
    int version = 0;
    if (hipRuntimeGetVersion(&version) == hipSuccess) version_ = version;
  });
  return version_ != 0;
}

std::optional<Attributes> Runtime::attributes(Address address) const {
  Attributes found{};
  hipError_t result = hipSuccess;
  unnoticed([&] {
    result = hipPointerGetAttributes(reinterpret_cast<hipPointerAttribute_t*>(&found),
                                     pointer_to(address));
  });
  if (result == hipSuccess) return found;
  // ROCm 5 refuses memory that it does not know. Whatever other reason there is (no device, a
  // forked child), host memory stays usable.
  const bool unknown = result == hipErrorInvalidValue || result == hipErrorNoDevice;
  if (!unknown && !cpu_can_read(address)) check(result, "classifying the buffer");
  return std::nullopt;
}

bool Runtime::is_mapping(int device, Address address) const {
  if (rocm() < 6 || hipMemGetAccess == nullptr) return false;
  const Location location{1, device};
  unsigned long long access = 0;
  hipError_t result = hipSuccess;
  unnoticed([&] { result = hipMemGetAccess(&access, &location, pointer_to(address)); });
  return result == hipSuccess;
}

bool Runtime::is_device_memory(const Attributes& attributes) const {
  return attributes.managed != 0 || attributes.type == (rocm() < 6 ? 1 : 2);
}

void Runtime::check(hipError_t result, const char* action) const {
  if (result != hipSuccess)
    throw Error(Cause::io, std::string(hipGetErrorName(result)) + " while " + action);
}

void Runtime::unnoticed(FunctionRef<void()> calls) const {
  if (hipPeekAtLastError() == hipSuccess) {
    const auto clear = [](const Runtime* hip) { static_cast<void>(hip->hipGetLastError()); };
    const std::unique_ptr<const Runtime, decltype(clear)> afterwards(this, clear);
    return calls();
  }
  if (rocm() >= 7) return calls();
  std::exception_ptr failure;
  std::thread([&] {
    try {
      calls();
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure) std::rethrow_exception(failure);
}

void Runtime::on(int device, FunctionRef<void()> calls) const {
  unnoticed([&] {
    const Scope scope(*this, device);
    check(scope.result(), "selecting the buffer's GPU");
    calls();
  });
}

void Runtime::quietly_on(int device, FunctionRef<void()> calls) const noexcept {
  try {
    on(device, calls);
  } catch (const std::exception&) {
    // The runtime has shut down, and has taken its objects with it.
  }
}

int Runtime::device_of(hipStream_t stream) const {
  static_cast<void>(hipPeekAtLastError());
  const int device = hipGetStreamDeviceId(stream);
  if (device < 0) check(hipErrorInvalidHandle, "finding the GPU of a stream");
  return device;
}

std::uint64_t Runtime::identity(void* memory) const {
  std::uint64_t id = 0;
  hipError_t result = hipSuccess;
  unnoticed([&] { result = hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, memory); });
  if (result != hipErrorInvalidValue && result != hipErrorInvalidDevicePointer)
    check(result, "checking for a device reset");
  return result == hipSuccess ? id : 0;
}

std::optional<std::uint64_t> Runtime::identity_if_known(void* memory) const noexcept {
  try {
    return identity(memory);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

// hipDeviceSynchronize ends every thread's graph capture. hipFree waits as long, and spares them.
void Runtime::synchronize(int device) const {
  on(device, [&] {
    void* byte = nullptr;
    check(hipMalloc(&byte, 1) == hipSuccess ? hipFree(byte) : hipDeviceSynchronize(),
          kWaitingForApplication);
  });
}

void Runtime::wait_beyond_default_stream(int device, Sync sync) const {
  if (sync == Sync::none) return;
  // A hipMemcpy would have waited for the current GPU, whose kernels may write to this one.
  if (const int current = device_of(nullptr); current != device) {
    sync == Sync::device
        ? synchronize(current)
        : on(current, [&] { check(hipStreamSynchronize(nullptr), kWaitingForApplication); });
  }
  if (sync == Sync::device) synchronize(device);
}

}  // namespace gpuio::hip
