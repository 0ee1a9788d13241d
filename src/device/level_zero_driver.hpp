#pragma once

#include <level_zero/ze_api.h>

#include <cstdio>
#include <string>

#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace gpuio {

// The entry points of the Level Zero loader. All but the optional ones are in version 1.0.
struct LevelZeroDriver {
  // ze_init_driver_type_desc_t, which headers before 1.10 lack.
  struct DriverTypes {
    std::uint32_t stype = 0x00020021;
    const void* next = nullptr;
    std::uint32_t flags = 1;  // GPUs.
  };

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
  GPUIO_OPTIONAL_SYMBOL(zeInitDrivers,
                        ze_result_t(std::uint32_t*, ze_driver_handle_t*, DriverTypes*));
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

}  // namespace gpuio
