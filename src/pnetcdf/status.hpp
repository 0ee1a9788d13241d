#pragma once

#include <pnetcdf.h>

#include <cstdio>
#include <stdexcept>
#include <string>

namespace gpuio::pnetcdf {

struct Failure : std::runtime_error {
  Failure(int code, const std::string& reason) : std::runtime_error(reason), status(code) {}
  int status;
};

// After NC_ERANGE the data has moved all the same.
inline bool moved(int status) { return status == NC_NOERR || status == NC_ERANGE; }

// The first error, but a failure outranks NC_ERANGE.
inline int worse(int first, int second) {
  return moved(first) && second != NC_NOERR ? second : first;
}

// Turns an exception into a status. That has no room for a reason, so the reason is printed.
template <class Body>
int attempt(Body body) {
  try {
    body();
    return NC_NOERR;
  } catch (const Failure& failure) {
    std::fprintf(stderr, "gpuio: PnetCDF: %s\n", failure.what());
    return failure.status;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "gpuio: PnetCDF: cannot stage the buffer: %s\n", failure.what());
    return NC_ENOMEM;
  }
}

}  // namespace gpuio::pnetcdf
