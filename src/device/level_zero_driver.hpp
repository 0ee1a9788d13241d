#pragma once

#include <level_zero/ze_api.h>

#include <cstdio>
#include <string>

#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace gpuio {

// The entry points of the Level Zero loader. All but the optional ones are in version 1.0.
struct LevelZeroDriver {
  SharedLibrary library;
  GPUIO_SYMBOL(zeDriverGet);
  GPUIO_SYMBOL(zeContextCreate);
  GPUIO_SYMBOL(zeDeviceGet);
  GPUIO_SYMBOL(zeMemGetAllocProperties);
  GPUIO_SYMBOL(zeMemGetAddressRange);
  GPUIO_SYMBOL(zeMemAllocHost);
  GPUIO_SYMBOL(zeMemFree);
  GPUIO_SYMBOL(zeCommandListCreateImmediate);
  GPUIO_SYMBOL(zeCommandListDestroy);
  GPUIO_SYMBOL(zeCommandListAppendMemoryCopy);
  GPUIO_SYMBOL(zeCommandListAppendMemoryCopyRegion);
  GPUIO_SYMBOL(zeCommandListAppendBarrier);
  GPUIO_SYMBOL(zeEventPoolCreate);
  GPUIO_SYMBOL(zeEventPoolDestroy);
  GPUIO_SYMBOL(zeEventCreate);
  GPUIO_SYMBOL(zeEventDestroy);
  GPUIO_SYMBOL(zeEventHostSynchronize);
  GPUIO_SYMBOL(zeEventHostReset);
  GPUIO_SYMBOL(zeEventQueryStatus);
  GPUIO_SYMBOL(zeDeviceGetCommandQueueGroupProperties);
  GPUIO_SYMBOL(zeMemAllocDevice);
  GPUIO_SYMBOL(zeVirtualMemGetAccessAttribute);
  GPUIO_SYMBOL(zeModuleCreate);
  GPUIO_SYMBOL(zeModuleDestroy);
  GPUIO_SYMBOL(zeKernelCreate);
  GPUIO_SYMBOL(zeKernelDestroy);
  GPUIO_SYMBOL(zeKernelSetGroupSize);
  GPUIO_SYMBOL(zeKernelSetIndirectAccess);
  GPUIO_SYMBOL(zeKernelSetArgumentValue);
  GPUIO_SYMBOL(zeCommandListAppendLaunchKernel);
  GPUIO_OPTIONAL_SYMBOL(zeDriverGetExtensionFunctionAddress,
                        ze_result_t(ze_driver_handle_t, const char*, void**));
  GPUIO_OPTIONAL_SYMBOL(zelLoaderTranslateHandle, ze_result_t(int, void*, void**));
  GPUIO_OPTIONAL_SYMBOL(zeDeviceSynchronize, ze_result_t(ze_device_handle_t));

  // The API has no call for this before 1.6, and then only for a description.
  static std::string name_of(ze_result_t result) {
#define GPUIO_RESULT(name)     \
  case ZE_RESULT_ERROR_##name: \
    return "ZE_RESULT_ERROR_" #name
    switch (result) {
      GPUIO_RESULT(DEVICE_LOST);
      GPUIO_RESULT(OUT_OF_HOST_MEMORY);
      GPUIO_RESULT(OUT_OF_DEVICE_MEMORY);
      GPUIO_RESULT(INSUFFICIENT_PERMISSIONS);
      GPUIO_RESULT(NOT_AVAILABLE);
      GPUIO_RESULT(DEPENDENCY_UNAVAILABLE);
      GPUIO_RESULT(UNINITIALIZED);
      GPUIO_RESULT(UNSUPPORTED_VERSION);
      GPUIO_RESULT(UNSUPPORTED_FEATURE);
      GPUIO_RESULT(UNSUPPORTED_SIZE);
      GPUIO_RESULT(UNSUPPORTED_ALIGNMENT);
      GPUIO_RESULT(UNSUPPORTED_ENUMERATION);
      GPUIO_RESULT(INVALID_ARGUMENT);
      GPUIO_RESULT(INVALID_NULL_HANDLE);
      GPUIO_RESULT(INVALID_NULL_POINTER);
      GPUIO_RESULT(INVALID_SIZE);
      GPUIO_RESULT(INVALID_ENUMERATION);
      GPUIO_RESULT(INVALID_SYNCHRONIZATION_OBJECT);
      GPUIO_RESULT(INVALID_COMMAND_LIST_TYPE);
      GPUIO_RESULT(HANDLE_OBJECT_IN_USE);
      GPUIO_RESULT(OVERLAPPING_REGIONS);
      GPUIO_RESULT(MODULE_BUILD_FAILURE);
      GPUIO_RESULT(UNKNOWN);
      default:
        break;
    }
#undef GPUIO_RESULT
    std::string text(sizeof "Level Zero result 0x12345678", '\0');
    text.resize(std::snprintf(text.data(), text.size(), "Level Zero result 0x%x",
                              static_cast<unsigned>(result)));
    return text;
  }

  static void check(ze_result_t result, const char* action) {
    if (result != ZE_RESULT_SUCCESS) throw Error(Cause::io, name_of(result) + " while " + action);
  }
};

template <class Description>
Description described(ze_structure_type_t type) {
  Description description{};
  description.stype = type;
  return description;
}

// One device, in one context of one driver.
struct LevelZeroPlace {
  // As zelLoaderTranslateHandle numbers them.
  enum class Handle { driver, device };

  const LevelZeroDriver& api;
  ze_driver_handle_t driver;
  ze_context_handle_t context;
  ze_device_handle_t device;

  // A function of the driver's that the loader does not know, with a handle as its first argument.
  // The loader may have wrapped that handle, so the call is bound to the driver's own.
  template <class... Arguments>
  struct Extension {
    ze_result_t (*function)(void*, Arguments...) = nullptr;
    void* handle = nullptr;

    ze_result_t operator()(Arguments... arguments) const {
      return function != nullptr ? function(handle, arguments...)
                                 : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    }
  };

  template <class... Arguments>
  Extension<Arguments...> extension(const char* name, Handle kind) const {
    void* wrapped = kind == Handle::driver ? static_cast<void*>(driver) : device;
    void* function = nullptr;
    void* own = nullptr;
    if (api.zeDriverGetExtensionFunctionAddress == nullptr ||
        api.zelLoaderTranslateHandle == nullptr ||
        api.zeDriverGetExtensionFunctionAddress(driver, name, &function) != ZE_RESULT_SUCCESS ||
        api.zelLoaderTranslateHandle(static_cast<int>(kind), wrapped, &own) != ZE_RESULT_SUCCESS) {
      return {};
    }
    return {reinterpret_cast<ze_result_t (*)(void*, Arguments...)>(function), own};
  }
};

}  // namespace gpuio
