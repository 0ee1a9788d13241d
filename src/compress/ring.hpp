// Compression as a stage of the ring. While the threads work on some slots, the device copies
// others, and the caller writes or reads the rest.
#pragma once

#include "compress/request.hpp"
#include "memory/mover.hpp"

namespace gpuio::compress {

// The device memory of a request, packed tile after tile.
Buffer buffer_of(const Request& request);

// `device` is that buffer, or null for host memory, which the threads reach themselves.
void transfer(const Request& request, ChunkStore& store, const Buffer* device,
              const Mover::Options& copies, int threads);

}  // namespace gpuio::compress
