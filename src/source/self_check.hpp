#pragma once

#include "kernel/indexing.hpp"
#include "support/address.hpp"
#include "support/function_ref.hpp"

namespace gpuio::kernel {

constexpr Bytes kSelfCheckBytes = 32 * kKiB;

// Whether `run`, which completes a launch, moves the same bytes as the CPU and no others: for a
// box and a list, in both directions and every unit. All of it happens in `memory`, which has
// kSelfCheckBytes and which the kernel knows by the address `mapped`.
bool matches_cpu(std::byte* memory, Address mapped, FunctionRef<void(const Work&)> run);

}  // namespace gpuio::kernel
