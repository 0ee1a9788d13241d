#pragma once

#include <functional>
#include <vector>

#include "device/device.hpp"

namespace gpuio {

// For work that a driver can wait for but cannot mark: another thread does the waiting. That wait
// may also cover work that was queued a little later.
class ThreadFence final : public Fence {
 public:
  // The fence passes once a call of `wait` that begins after now has returned. Equal keys stand
  // for the same wait, and share one thread. Only if no thread can be started does this one wait.
  void add(std::uintptr_t key, std::function<void()> wait);

  bool passed() override;
  void wait() override;

  struct Round;

 private:
  std::vector<std::shared_ptr<const Round>> rounds_;
};

}  // namespace gpuio
