// gpuio's own two-phase collective. docs/architecture.md describes it.
#pragma once

#include "collective/native/plan.hpp"
#include "pipeline/job.hpp"

namespace gpuio::native {

// Collective. Needs ascending places in the native representation, outside atomic mode. Returns the
// packed bytes moved, or on every rank nothing, if a node has no shared memory or an aggregator
// cannot reach the file. A failure on any rank is thrown on all.
std::optional<Bytes> run(File& file, const Job& job, const Demand& demand, bool local_only);

}  // namespace gpuio::native
