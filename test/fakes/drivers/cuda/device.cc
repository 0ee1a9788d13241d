// Initialisation and device queries.
#include <cstdio>

#include "cuda/driver.h"

namespace softgpu::cuda {

State& state() {
  static auto* const instance = new State;
  return *instance;
}

CUresult availability() {
  if (engine().phase == Phase::kExiting) return CUDA_ERROR_DEINITIALIZED;
  if (engine().phase != Phase::kInitialised || engine().device_count == 0) {
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  require(!Scheduler::in_callback(), CUDA_ERROR_NOT_PERMITTED, "a call from a host function");
  return CUDA_SUCCESS;
}

CUdevice checked_device(CUdevice device) {
  require(device >= 0 && device < engine().device_count, CUDA_ERROR_INVALID_DEVICE,
          "no such device");
  return device;
}

namespace {

int attribute_of(CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
      return kMaxPitch;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return 8;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
      return 512;
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
      return takes_host_pointers() ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return device + 1;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
      return 1;
    default:
      require_value(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, "no such attribute");
      return 0;
  }
}

template <class Body>
CUresult query(const char* symbol, Body body) {
  return call(symbol, CallType::kHostOnly, body);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuInit(unsigned Flags) {
  return static_cast<CUresult>(driver_call(__func__, CallType::kHostOnly, [&] {
    require_value(Flags == 0, "flags must be 0");
    engine().initialise();
    return engine().device_count == 0 ? CUDA_ERROR_NO_DEVICE : availability();
  }));
}

CUresult cuDriverGetVersion(int* version) {
  return static_cast<CUresult>(
      driver_call(__func__, CallType::kHostOnly, [&] { output(version) = driver_version(); }));
}

CUresult cuDeviceGetCount(int* count) {
  return query(__func__, [&] { output(count) = engine().device_count; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return query(__func__, [&] { output(device) = checked_device(ordinal); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return query(__func__, [&] {
    checked_device(device);
    require_value(name != nullptr && length > 0, "no room for the name");
    std::snprintf(name, static_cast<size_t>(length), "Software CUDA device %d", device);
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return query(__func__, [&] { output(value) = attribute_of(attribute, checked_device(device)); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return query(__func__, [&] { output(uuid) = {{static_cast<char>(checked_device(device) + 1)}}; });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return query(__func__, [&] {
    checked_device(device);
    output(bytes) = kDeviceCapacity;
  });
}

CUresult cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
  return query(__func__, [&] {
    checked_device(device);
    checked_device(peer);
    output(can_access) = 0;
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
