// Starting the runtime, its devices, and each thread's current device and last error.
#include <cstdio>
#include <cstring>
#include <utility>

#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

int checked(int device) {
  require(device >= 0 && device < engine().device_count, hipErrorInvalidDevice, "no such device");
  return device;
}

}  // namespace

State& state() {
  static auto* const instance = new State;
  return *instance;
}

ThreadState& this_thread() {
  thread_local ThreadState instance{0, hipSuccess};
  return instance;
}

const char* chip() {
  const char* name = std::getenv("SOFTGPU_HIP_CHIP");
  return name != nullptr ? name : "gfx90a";
}

bool integrated() { return environment_number("SOFTGPU_HIP_INTEGRATED", 0) != 0; }

hipError_t start() {
  engine().initialise();
  if (engine().phase == Phase::kForked) return hipErrorNotInitialized;
  if (engine().phase == Phase::kExiting) return hipErrorDeinitialized;
  require(!Scheduler::in_callback(), hipErrorNotSupported, "a call from a stream's callback");
  return engine().device_count == 0 ? hipErrorNoDevice : hipSuccess;
}

hipError_t conclude(int code) {
  const auto result = static_cast<hipError_t>(code);
  if (rocm() < 7 || (result != hipSuccess && result != hipErrorNotReady))
    this_thread().last_error = result;
  return result;
}

Device& use_device(int ordinal) {
  Device& device = state().devices.at(ordinal);
  if (!device.null_stream) {
    device.null_stream = device.new_stream(ordinal, hipStreamDefault, 0);
    ++engine().counters.contexts_created[ordinal];
  }
  return device;
}

Signals all_work(const Device& device) {
  Signals work;
  if (device.null_stream && device.null_stream->last) work.push_back(device.null_stream->last);
  for (const StreamPtr& stream : device.streams) {
    if (stream->last) work.push_back(stream->last);
  }
  return work;
}

#pragma GCC visibility push(default)
extern "C" {

hipError_t hipInit(unsigned flags) {
  return call(__func__, CallType::kHostOnly, [&] { require_value(flags == 0, "flags must be 0"); });
}

hipError_t hipRuntimeGetVersion(int* version) {
  return conclude(driver_call(__func__, CallType::kHostOnly, [&] {
    engine().initialise();
    output(version) = rocm() * 10'000'000 + 200'000;
  }));
}

hipError_t hipPeekAtLastError() {
  const Lock lock(engine().mutex);
  engine().initialise();
  return this_thread().last_error;
}

hipError_t hipGetLastError() {
  const Lock lock(engine().mutex);
  engine().initialise();
  return std::exchange(this_thread().last_error, hipSuccess);
}

const char* hipGetErrorName(hipError_t error) {
#define SOFTGPU_NAME(name) \
  case name:               \
    return #name
  switch (error) {
    SOFTGPU_NAME(hipSuccess);
    SOFTGPU_NAME(hipErrorInvalidValue);
    SOFTGPU_NAME(hipErrorOutOfMemory);
    SOFTGPU_NAME(hipErrorNotInitialized);
    SOFTGPU_NAME(hipErrorDeinitialized);
    SOFTGPU_NAME(hipErrorInvalidPitchValue);
    SOFTGPU_NAME(hipErrorInvalidMemcpyDirection);
    SOFTGPU_NAME(hipErrorNoDevice);
    SOFTGPU_NAME(hipErrorInvalidDevice);
    SOFTGPU_NAME(hipErrorInvalidHandle);
    SOFTGPU_NAME(hipErrorNoBinaryForGpu);
    SOFTGPU_NAME(hipErrorNotFound);
    SOFTGPU_NAME(hipErrorNotReady);
    SOFTGPU_NAME(hipErrorIllegalAddress);
    SOFTGPU_NAME(hipErrorContextIsDestroyed);
    SOFTGPU_NAME(hipErrorHostMemoryAlreadyRegistered);
    SOFTGPU_NAME(hipErrorHostMemoryNotRegistered);
    SOFTGPU_NAME(hipErrorLaunchFailure);
    SOFTGPU_NAME(hipErrorNotSupported);
    SOFTGPU_NAME(hipErrorStreamCaptureUnsupported);
    SOFTGPU_NAME(hipErrorStreamCaptureImplicit);
    SOFTGPU_NAME(hipErrorCapturedEvent);
    default:
      return "hipErrorUnknown";
  }
#undef SOFTGPU_NAME
}

hipError_t hipGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return call(__func__, CallType::kHostOnly, [&] { output(count) = engine().device_count; });
}

hipError_t hipGetDevice(int* device) {
  return call(__func__, CallType::kHostOnly, [&] { output(device) = this_thread().device; });
}

hipError_t hipSetDevice(int device) {
  return call(__func__, CallType::kHostOnly, [&] { this_thread().device = checked(device); });
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(name != nullptr && length > 0, "no room for the name");
    std::snprintf(name, static_cast<size_t>(length), "Software GPU %d", checked(device));
  });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return call(__func__, CallType::kHostOnly, [&] {
    checked(device);
    require(attribute == hipDeviceAttributeIntegrated, hipErrorNotSupported, "not modelled");
    output(value) = integrated() ? 1 : 0;
  });
}

hipError_t hipDeviceGetByPCIBusId(int* device, const char* text) {
  return call(__func__, CallType::kHostOnly, [&] {
    for (int ordinal = 0; ordinal < engine().device_count; ++ordinal) {
      char own[32];
      std::snprintf(own, sizeof own, "0000:%02x:00.0", bus_of(ordinal));
      if (std::strcmp(own, &output(text)) != 0) continue;
      output(device) = ordinal;
      return hipSuccess;
    }
    return hipErrorInvalidValue;
  });
}

hipError_t hipDeviceSynchronize() {
  return call(__func__, [&] {
    if (rocm() >= 6) Captures::get().check_none_on(nullptr, kCaptureUnsupported);
    ++engine().counters.device_syncs;
    return finish_queue(all_work(use_device(this_thread().device)));
  });
}

hipError_t hipDeviceReset() {
  return call(__func__, CallType::kHostOnly, [&] {
    const int ordinal = this_thread().device;
    Device& device = state().devices.at(ordinal);
    engine().scheduler.wait(all_work(device));
    const auto owned = [&](const auto& object) { return object.device == ordinal; };
    state().streams.erase_if(owned);
    state().events.erase_if(owned);
    engine().memory.release_owned_by(&device);
    const int resets = device.resets + 1;
    device = {};
    device.resets = resets;
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(output(mode) <= hipStreamCaptureModeRelaxed, "no such capture mode");
    *mode = static_cast<hipStreamCaptureMode>(std::exchange(Captures::mode_of_thread(), *mode));
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::hip
