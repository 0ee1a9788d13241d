// Test data and its comparison.
#ifndef GPUIO_TEST_MPI_HARNESS_BYTES_H_
#define GPUIO_TEST_MPI_HARNESS_BYTES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "mpi/gpu/gpu.h"

namespace suite {

constexpr int kKiB = 1 << 10;
constexpr int kMiB = 1 << 20;

using Bytes = std::vector<unsigned char>;

// The same on every rank and machine.
Bytes noise(size_t size, uint64_t seed);

// Where the two differ, or "".
std::string difference(const Bytes& actual, const Bytes& expected);

std::unique_ptr<Buffer> buffer_holding(const Bytes& bytes, Memory memory = Memory::kDevice);
Bytes contents(const Buffer& buffer);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_BYTES_H_
