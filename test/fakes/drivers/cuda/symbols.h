#pragma once

#include "cuda/driver.h"

namespace softgpu::cuda {

struct Symbol {
  void* address = nullptr;
  bool needs_newer_version = false;
};

// The version of a function that a program built for `version` expects.
Symbol find_symbol(const char* name, int version, uint64_t flags);

}  // namespace softgpu::cuda
