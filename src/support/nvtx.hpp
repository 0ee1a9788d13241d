// Ranges for NVIDIA's profilers. They do nothing in a build without the CUDA Toolkit's header.
#pragma once

namespace gpuio::nvtx {

bool profiler_attached();

void push(const char* title) noexcept;
void pop() noexcept;

}  // namespace gpuio::nvtx
