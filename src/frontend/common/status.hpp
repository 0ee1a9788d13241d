// Failures, in the status codes that netCDF and PnetCDF have in common.
#pragma once

#include <cstdio>
#include <optional>
#include <stdexcept>

#include "api/staging.h"

namespace gpuio::wrapper {

constexpr int kInvalid = -36;     // NC_EINVAL
constexpr int kOutOfRange = -60;  // NC_ERANGE
constexpr int kNoMemory = -61;    // NC_ENOMEM

// It takes no memory, so that a rank which has run out can still tell the others.
struct Failure : std::exception {
  Failure(int code, const char* text) : status(code) {
    std::snprintf(reason.text, sizeof reason.text, "%s", text);
  }
  const char* what() const noexcept override { return reason.text; }

  int status;
  gpuio_reason reason;
};

// Throws if a function of the core has failed.
inline void check(int error_class, int status, const gpuio_reason& reason) {
  if (error_class != 0)
    throw Failure(error_class == MPI_ERR_NO_MEM ? kNoMemory : status, reason.text);
}

// Runs `step`, and keeps its failure unless there has been an earlier one.
template <class Step>
void attempt(std::optional<Failure>& failure, Step step) {
  try {
    step();
  } catch (const Failure& caught) {
    if (!failure) failure = caught;
  } catch (const std::bad_alloc&) {
    if (!failure) failure.emplace(kNoMemory, "there is no host memory to stage the buffer in");
  } catch (const std::exception& caught) {
    if (!failure) failure.emplace(kInvalid, caught.what());
  }
}

// After NC_ERANGE the data has moved all the same.
inline bool moved(int status) { return status == 0 || status == kOutOfRange; }

// The first error, but a failure outranks NC_ERANGE.
inline int worse(int first, int second) { return moved(first) && second != 0 ? second : first; }

// The status that `body` returns or throws. A status has no room for a reason, so that is printed.
template <class Body>
int status_of(const char* library, Body body) {
  std::optional<Failure> failure;
  int status = 0;
  attempt(failure, [&] { status = body(); });
  if (!failure) return status;
  std::fprintf(stderr, "gpuio: %s: %s\n", library, failure->what());
  return failure->status;
}

}  // namespace gpuio::wrapper
