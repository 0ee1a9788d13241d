#pragma once

#include <string_view>

#include "device/device.hpp"

namespace gpuio {

// The application's own stream or event, which a file's transfers come after.
struct StreamOrder {
  bool covers(const Device& device) const { return api == device.traits().api; }

  std::string_view api;  // Empty for none.
  void* handle = nullptr;
};

}  // namespace gpuio
