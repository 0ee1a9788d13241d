#include "independent/order.hpp"

#include "file/thread_order.hpp"
#include "support/timed.hpp"

namespace gpuio {

Fences take_fences(const File& file, Job& job) {
  const StreamOrder tie = stream_order_of(&file);
  Fences fences;
  bool covered = false;
  for (Device* device : job.buffer().devices()) {
    covered = covered || tie.covers(*device);
    auto fence = tie.covers(*device) ? device->fence_on(tie.handle) : device->fence(job.sync());
    if (fence) fences.push_back(std::move(fence));
  }
  // A stream may fill pinned memory too, and on Grace Hopper any memory.
  if (!tie.api.empty() && !covered) {
    if (auto fence = fence_on(tie.api, tie.handle)) fences.push_back(std::move(fence));
  }
  job.set_ordered();
  return fences;
}

bool have_passed(Fences& fences) {
  while (!fences.empty() && fences.back()->passed()) fences.pop_back();
  return fences.empty();
}

bool has_stream_order(const File& file) { return !stream_order_of(&file).api.empty(); }

void follow_stream_order(const File& file, Job& job) {
  if (!has_stream_order(file)) return;
  const Timed timed(Phase::device);
  for (const auto& fence : take_fences(file, job)) fence->wait();
}

}  // namespace gpuio
