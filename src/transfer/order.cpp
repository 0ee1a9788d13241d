#include "transfer/order.hpp"

#include <algorithm>

#include "file/thread_tie.hpp"
#include "support/timed.hpp"

namespace gpuio {

Fences take_fences(const File& file, Job& job) {
  const Tie tie = tie_of(&file);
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

bool is_tied(const File& file, const Job& job) {
  const Tie tie = tie_of(&file);
  if (tie.api.empty()) return false;
  const auto devices = job.buffer().devices();
  return std::any_of(devices.begin(), devices.end(),
                     [&](const Device* device) { return tie.covers(*device); });
}

void follow_tie(const File& file, Job& job) {
  if (is_tied(file, job)) wait_for_application(file, job);
}

void wait_for_application(const File& file, Job& job) {
  const Timed timed(Phase::device);
  for (const auto& fence : take_fences(file, job)) fence->wait();
}

}  // namespace gpuio
