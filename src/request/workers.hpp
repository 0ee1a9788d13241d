// The threads that run transfers in the background. They start with the first task.
#pragma once

#include <memory>

namespace gpuio {

class Task {
 public:
  virtual ~Task() = default;

  // Whether `run` can start without waiting for the application's GPU work.
  virtual bool ready() noexcept = 0;
  virtual void run() noexcept = 0;
};

// The tasks of one lane run one at a time, the oldest ready one first. Returns false if there is no
// thread to run it.
bool give_to_workers(const void* lane, const std::shared_ptr<Task>& task) noexcept;

// Ends the threads, which must have nothing left to do.
void stop_workers();

}  // namespace gpuio
