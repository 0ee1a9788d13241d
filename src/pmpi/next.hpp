// gpuio defines each file call under both of its names. Fortran bindings and other PMPI tools call
// PMPI_File_*, and a device pointer must not slip past through them.
#pragma once

#include <mpi.h>

namespace gpuio::pmpi {

// The definition after ours: another tool's, or the MPI's. Ends the process if there is none.
void* next_symbol(const char* name);

}  // namespace gpuio::pmpi

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUIO_NEXT(name)                                                    \
  [] {                                                                      \
    static const auto function =                                            \
        reinterpret_cast<decltype(&name)>(gpuio::pmpi::next_symbol(#name)); \
    return function;                                                        \
  }()

// Defines MPI_name and PMPI_name. In `body`, `next` is the next definition of the same name.
#define GPUIO_DEFINE(name, parameters, ...)             \
  GPUIO_DEFINE_ONE(MPI_##name, parameters, __VA_ARGS__) \
  GPUIO_DEFINE_ONE(PMPI_##name, parameters, __VA_ARGS__)
#define GPUIO_DEFINE_ONE(symbol, parameters, ...)                           \
  extern "C" __attribute__((visibility("default"))) int symbol parameters { \
    const auto next = GPUIO_NEXT(symbol);                                   \
    return __VA_ARGS__;                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
