#include "independent/order.hpp"

#include <algorithm>

#include "file/thread_order.hpp"
#include "support/timed.hpp"

namespace gpuio {

Fences take_fences(const File& file, Job& job) {
  const StreamOrder tie = stream_order_of(&file);
  Fences fences;
  for (Device* device : job.buffer().devices()) {
    auto fence = tie.covers(*device) ? device->fence_on(tie.handle) : device->fence(job.sync());
    if (fence) fences.push_back(std::move(fence));
  }
  job.set_ordered();
  return fences;
}

bool have_passed(Fences& fences) {
  while (!fences.empty() && fences.back()->passed()) fences.pop_back();
  return fences.empty();
}

bool has_stream_order(const File& file, const Job& job) {
  const StreamOrder tie = stream_order_of(&file);
  if (tie.api.empty()) return false;
  const auto devices = job.buffer().devices();
  return std::any_of(devices.begin(), devices.end(),
                     [&](const Device* device) { return tie.covers(*device); });
}

void follow_stream_order(const File& file, Job& job) {
  if (has_stream_order(file, job)) wait_for_application(file, job);
}

void wait_for_application(const File& file, Job& job) {
  const Timed timed(Phase::device);
  for (const auto& fence : take_fences(file, job)) fence->wait();
}

}  // namespace gpuio
