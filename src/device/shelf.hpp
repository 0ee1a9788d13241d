#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "device/device.hpp"

namespace gpuio {

// A device's idle queues.
class Shelf {
 public:
  std::unique_ptr<Queue> take() {
    const std::lock_guard lock(mutex_);
    if (queues_.empty()) return nullptr;
    auto queue = std::move(queues_.back());
    queues_.pop_back();
    return queue;
  }

  void put(std::unique_ptr<Queue> queue) {
    const std::lock_guard lock(mutex_);
    queues_.push_back(std::move(queue));
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    queues_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Queue>> queues_;
};

}  // namespace gpuio
