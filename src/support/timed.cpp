#include "support/timed.hpp"

#include <utility>

#include "support/nvtx.hpp"
#include "support/timeline.hpp"

namespace gpuio {
namespace {

thread_local Timed* innermost = nullptr;

using timeline::now;

}  // namespace

void Timed::begin(std::optional<Phase> phase, const char* title) noexcept {
  if (phase && innermost != nullptr && innermost->phase_ == phase) return;
  statistics_ = Statistics::current();
  phase_ = phase;
  title_ = title;
  outer_ = std::exchange(innermost, this);
  if (statistics_->traced()) nvtx::push(title);
  start_ = now();
}

void Timed::end() noexcept {
  const Range time{start_, now()};
  innermost = outer_;
  if (outer_ != nullptr) outer_->inner_ += time.size();
  if (phase_) {
    const auto index = static_cast<std::size_t>(*phase_);
    statistics_->update([&](Totals& totals) { totals.nanoseconds[index] += time.size() - inner_; });
  }
  if (!statistics_->traced()) return;
  nvtx::pop();
  // The engine polls for messages thousands of times.
  const Bytes merges_from = phase_ != Phase::exchange ? kNoLimit
                            : outer_ != nullptr       ? outer_->start_
                                                      : 0;
  timeline::add(title_, time, timeline::Track::this_thread, merges_from);
}

void InFlight::start() noexcept {
  if (start_ == 0 && Statistics::current()->traced()) start_ = now();
}

void InFlight::record(const char* title) noexcept {
  timeline::add(title, {std::exchange(start_, 0), now()}, timeline::Track::its_own);
}

}  // namespace gpuio
