// gpuio defines each file call under both of its names. Fortran bindings and other PMPI tools call
// PMPI_File_*, and a device pointer must not slip past through them.
#pragma once

#include <mpi.h>

namespace gpuio::pmpi {

// The definition after ours: another tool's, or the MPI's. Ends the process if there is none.
void* next_symbol(const char* name);

// A Darshan that is loaded after us would miss the data calls that we serve. So it is given each
// one first, and made to pass it on to `own`. Without such a Darshan, this returns `own`.
void* first_for_data(const char* name, void* own);
// Like next_symbol, but past a Darshan that has seen the call already.
void* next_for_data(const char* name);

}  // namespace gpuio::pmpi

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUIO_FOUND(name, found)                                                        \
  [] {                                                                                  \
    static const auto function = reinterpret_cast<decltype(&name)>(gpuio::pmpi::found); \
    return function;                                                                    \
  }()
#define GPUIO_NEXT(name) GPUIO_FOUND(name, next_symbol(#name))
#define GPUIO_NEXT_FOR_DATA(name) GPUIO_FOUND(name, next_for_data(#name))

// Defines MPI_name and PMPI_name. In `body`, `next` is the next definition of the same name.
#define GPUIO_DEFINE(name, parameters, ...)             \
  GPUIO_DEFINE_ONE(MPI_##name, parameters, __VA_ARGS__) \
  GPUIO_DEFINE_ONE(PMPI_##name, parameters, __VA_ARGS__)
#define GPUIO_DEFINE_ONE(symbol, parameters, ...)                           \
  extern "C" __attribute__((visibility("default"))) int symbol parameters { \
    const auto next = GPUIO_NEXT(symbol);                                   \
    return __VA_ARGS__;                                                     \
  }

// The same for a call that reads or writes.
#define GPUIO_DEFINE_DATA(name, parameters, arguments, ...)             \
  GPUIO_DEFINE_DATA_ONE(MPI_##name, parameters, arguments, __VA_ARGS__) \
  GPUIO_DEFINE_DATA_ONE(PMPI_##name, parameters, arguments, __VA_ARGS__)
#define GPUIO_DEFINE_DATA_ONE(symbol, parameters, arguments, ...)                            \
  static int own_##symbol parameters {                                                       \
    const auto next = GPUIO_NEXT_FOR_DATA(symbol);                                           \
    return __VA_ARGS__;                                                                      \
  }                                                                                          \
  extern "C" __attribute__((visibility("default"))) int symbol parameters {                  \
    const auto first =                                                                       \
        GPUIO_FOUND(symbol, first_for_data(#symbol, reinterpret_cast<void*>(own_##symbol))); \
    return first arguments;                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
