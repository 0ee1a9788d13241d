// Level Zero's loader as an application loads it. The tests add to this table.
#pragma once

#include <level_zero/ze_api.h>

#include "tools/library.hpp"

namespace gpuio::tools {

struct ZeLoader {
  Library library{"libze_loader.so.1"};
  GPUIO_TOOL_SYMBOL(zeCommandListAppendMemoryCopy);
  GPUIO_TOOL_SYMBOL(zeCommandListAppendMemoryCopyRegion);
  GPUIO_TOOL_SYMBOL(zeCommandListCreateImmediate);
  GPUIO_TOOL_SYMBOL(zeContextCreate);
  GPUIO_TOOL_SYMBOL(zeDeviceGet);
  GPUIO_TOOL_SYMBOL(zeDeviceGetProperties);
  GPUIO_TOOL_SYMBOL(zeDriverGet);
  GPUIO_TOOL_SYMBOL(zeInit);
  GPUIO_TOOL_SYMBOL(zeMemAllocDevice);
  GPUIO_TOOL_SYMBOL(zeMemAllocHost);
  GPUIO_TOOL_SYMBOL(zeMemFree);
};

template <class Struct>
Struct described(ze_structure_type_t type) {
  Struct value{};
  value.stype = type;
  return value;
}

}  // namespace gpuio::tools
