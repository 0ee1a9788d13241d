#pragma once

#include "kernel/work.hpp"
#include "support/function_ref.hpp"

namespace gpuio::kernel {

constexpr Bytes kSelfCheckBytes = 32 * kKiB;

// Whether `run`, which completes a launch, writes the same bytes as the CPU and no others: for a
// box and a list, in both directions, with every unit and every conversion. All of it happens in
// `memory`, which has kSelfCheckBytes and which the kernel knows by the address `mapped`.
bool matches_cpu(std::byte* memory, Address mapped, FunctionRef<void(const Launch&)> run);

}  // namespace gpuio::kernel
