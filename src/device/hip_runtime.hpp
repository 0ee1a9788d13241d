// AMD's HIP runtime, of ROCm 5, 6 or 7, whichever headers this was built with.
#pragma once

#include <hip/hip_runtime_api.h>

#include <atomic>

#include "device/device.hpp"
#include "device/hsa_queries.hpp"
#include "support/function_ref.hpp"
#include "support/shared_library.hpp"

namespace gpuio::hip {

// hipPointerAttribute_t. ROCm 6 renamed its first member and renumbered the values.
struct Attributes {
  int type;
  int device;
  void* device_pointer;
  void* host_pointer;
  int managed;
  unsigned flags;
};
static_assert(sizeof(Attributes) == sizeof(hipPointerAttribute_t));

// hipMemLocation, which ROCm 5.0 lacks.
struct Location {
  int type = 1;  // A device.
  int id = 0;
};

// All but the optional ones are in ROCm 5.0.
struct Symbols {
  SharedLibrary library;
  GPUIO_SYMBOL(hipRuntimeGetVersion);
  GPUIO_SYMBOL(hipGetErrorName);
  GPUIO_SYMBOL(hipGetLastError);
  GPUIO_SYMBOL(hipPeekAtLastError);
  GPUIO_SYMBOL(hipGetDevice);
  GPUIO_SYMBOL(hipSetDevice);
  GPUIO_SYMBOL(hipGetStreamDeviceId);
  GPUIO_SYMBOL(hipDeviceSynchronize);
  GPUIO_SYMBOL(hipPointerGetAttribute);
  GPUIO_SYMBOL(hipPointerGetAttributes);
  GPUIO_SYMBOL(hipMemGetAddressRange);
  GPUIO_SYMBOL(hipMalloc);
  GPUIO_SYMBOL(hipFree);
  GPUIO_SYMBOL(hipHostMalloc);
  GPUIO_SYMBOL(hipHostFree);
  GPUIO_SYMBOL(hipHostRegister);
  GPUIO_SYMBOL(hipHostUnregister);
  GPUIO_SYMBOL(hipStreamCreateWithPriority);
  GPUIO_SYMBOL(hipStreamAddCallback);
  GPUIO_SYMBOL(hipStreamQuery);
  GPUIO_SYMBOL(hipStreamDestroy);
  GPUIO_SYMBOL(hipStreamSynchronize);
  GPUIO_SYMBOL(hipStreamWaitEvent);
  GPUIO_SYMBOL(hipEventCreateWithFlags);
  GPUIO_SYMBOL(hipEventDestroy);
  GPUIO_SYMBOL(hipEventQuery);
  GPUIO_SYMBOL(hipEventRecord);
  GPUIO_SYMBOL(hipEventSynchronize);
  GPUIO_SYMBOL(hipMemcpyAsync);
  GPUIO_SYMBOL(hipMemcpy2DAsync);
  GPUIO_SYMBOL(hipMemcpy3DAsync);
  GPUIO_OPTIONAL_SYMBOL(hipThreadExchangeStreamCaptureMode, hipError_t(hipStreamCaptureMode*));
  GPUIO_OPTIONAL_SYMBOL(hipDeviceGetAttribute, hipError_t(int*, hipDeviceAttribute_t, int));
  GPUIO_OPTIONAL_SYMBOL(hipDeviceGetByPCIBusId, hipError_t(int*, const char*));
  GPUIO_OPTIONAL_SYMBOL(hipMemGetAccess, hipError_t(unsigned long long*, const Location*, void*));
  GPUIO_OPTIONAL_SYMBOL(hipModuleLoadData, hipError_t(hipModule_t*, const void*));
  GPUIO_OPTIONAL_SYMBOL(hipModuleGetFunction, hipError_t(hipFunction_t*, hipModule_t, const char*));
  GPUIO_OPTIONAL_SYMBOL(hipModuleLaunchKernel,
                        hipError_t(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                   unsigned, unsigned, hipStream_t, void**, void**));
  HsaQueries hsa{library};  // HIP links that runtime, and starts it.
};

// Calls the runtime in ways that the application cannot notice.
class Runtime : public Symbols {
 public:
  explicit Runtime(SharedLibrary loaded) : Symbols{std::move(loaded)} {}

  // Every HIP call starts the runtime, even a query. HSA can be asked without starting it.
  bool started() const;

  // Null where HIP does not know the address. Throws if it has failed, unless the CPU can read
  // there.
  std::optional<Attributes> attributes(Address address) const;

  // ROCm 5 says yes of any address, but has no virtual memory on Linux.
  // hipMemRetainAllocationHandle would tell too, but in ROCm 6.2 it crashes on other memory.
  bool is_mapping(int device, Address address) const;

  bool is_device_memory(const Attributes& attributes) const;

  void check(hipError_t result, const char* action) const;

  // Leaves the thread's last error as it was. Before ROCm 7 even a call that succeeds overwrites
  // it, and nothing can put it back, so while one is pending another thread makes the calls.
  void unnoticed(FunctionRef<void()> calls) const;

  void on(int device, FunctionRef<void()> calls) const;

  // For destructors, which have nobody to tell.
  void quietly_on(int device, FunctionRef<void()> calls) const noexcept;

  // Unlike hipGetDevice, this leaves the last error alone. The null stream is the current
  // device's, which the first call gives to a new thread.
  int device_of(hipStream_t stream) const;

  // Unique to an allocation or registration. Zero for other memory.
  std::uint64_t identity(void* memory) const;

  // Nothing if the runtime has failed.
  std::optional<std::uint64_t> identity_if_known(void* memory) const noexcept;

  // From ROCm 7.0 to 7.2.0, to ask about an event fails and ends another thread's graph capture,
  // even in relaxed mode. The runtime's version does not tell 7.2.0 from 7.2.1.
  bool may_ask_events() const { return version_ < 70'000'000 || version_ >= 70'300'000; }

  // Waits for all the work of a device.
  void synchronize(int device) const;

  // Waits for what `sync` asks for, apart from the default stream of `device`.
  void wait_beyond_default_stream(int device, Sync sync) const;

 private:
  int rocm() const { return version_ / 10'000'000; }

  mutable std::atomic<int> version_{0};
};

// The time between two resets of a device. A reset destroys our streams, whose addresses may then
// be given to the application's, and HIP tells of it only by freeing the device's memory.
struct Life {
  void* witness = nullptr;  // One byte of that memory. Never freed: hipFree waits for kernels.
  std::uint64_t id = 0;

  bool known() const { return id != 0; }
  bool over(const Runtime& hip) const { return known() && hip.identity(witness) != id; }
};

}  // namespace gpuio::hip
