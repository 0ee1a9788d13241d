// Assertions and skips for tests on several ranks. Use EXPECT, never ASSERT: a rank that leaves a
// test early strands the others. For the same reason all ranks skip together.
#ifndef GPUIO_TEST_MPI_HARNESS_EXPECT_H_
#define GPUIO_TEST_MPI_HARNESS_EXPECT_H_

#include <gtest/gtest.h>

#include "mpi/harness/bytes.h"
#include "mpi/harness/world.h"

namespace suite {

inline testing::AssertionResult same_bytes(const char* name, const Bytes& actual,
                                           const Bytes& expected) {
  const std::string found = difference(actual, expected);
  return found.empty() ? testing::AssertionSuccess()
                       : testing::AssertionFailure() << name << ": " << found;
}

inline testing::AssertionResult succeeded(const char* name, int code) {
  return code == MPI_SUCCESS ? testing::AssertionSuccess()
                             : testing::AssertionFailure() << name << ": " << error_string(code);
}

}  // namespace suite

#define EXPECT_BYTES(actual, ...) EXPECT_TRUE(::suite::same_bytes(#actual, actual, __VA_ARGS__))
#define EXPECT_MPI_SUCCESS(code) EXPECT_TRUE(::suite::succeeded(#code, code))

#define SKIP_IF(condition, reason)                                 \
  do {                                                             \
    if (::suite::on_any_rank(condition)) GTEST_SKIP() << (reason); \
  } while (false)

#define SKIP_WITHOUT(memory) \
  SKIP_IF(!::suite::why_unavailable(memory).empty(), ::suite::why_unavailable(memory))
#define SKIP_ON_REAL_GPU() \
  SKIP_IF(!::suite::gpu().control(), "needs a software driver's counters or faults")
#define SKIP_ON_ONE_RANK() SKIP_IF(::suite::ranks() < 2, "needs two ranks")
#define SKIP_WITHOUT_LARGE_COUNTS() SKIP_IF(MPI_VERSION < 4, "this MPI has no _c calls")

#endif  // GPUIO_TEST_MPI_HARNESS_EXPECT_H_
