#pragma once

#include <cstddef>
#include <functional>

namespace gpuio::planning {

// The most that `work` holds from operator new at one time. For a program with one thread.
std::size_t peak_heap_bytes(const std::function<void()>& work);

}  // namespace gpuio::planning
