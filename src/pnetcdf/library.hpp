// The application's own PnetCDF. The door links none.
#pragma once

#include <pnetcdf.h>

namespace gpuio::pnetcdf {

// Ends the process if there is no such function.
void* real_symbol(const char* name);

}  // namespace gpuio::pnetcdf

#define GPUIO_REAL(name)                                                       \
  [] {                                                                         \
    static const auto function =                                               \
        reinterpret_cast<decltype(&name)>(gpuio::pnetcdf::real_symbol(#name)); \
    return function;                                                           \
  }()

#define GPUIO_ENTRY extern "C" __attribute__((visibility("default")))
