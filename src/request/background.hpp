// Nonblocking transfers that a worker runs through our own descriptor.
#pragma once

#include "pipeline/order.hpp"
#include "request/request.hpp"
#include "request/workers.hpp"
#include "support/timed.hpp"

namespace gpuio {

// Tells the statistics why not.
bool may_run_in_background(File& file, const Job& job, gpuio_position position);

class Transfer final : public Task, public Operation {
 public:
  // The job has been placed. It will follow the GPU work that has been queued so far.
  Transfer(File& file, Job job);

  // `when_done` is called on the worker, if it is not empty.
  static void start(const std::shared_ptr<Transfer>& transfer, std::function<void()> when_done);

  bool ready() noexcept override;
  void run() noexcept override;
  std::optional<Outcome> advance() override;

 private:
  Bytes move();

  File& file_;
  Descriptor& descriptor_;
  bool writes_;
  std::optional<Job> job_;
  Fences fences_;
  std::function<void()> when_done_;
  InFlight queued_;
  Outcome outcome_;
  std::atomic<bool> done_{false};
};

// An aggregator reads the holes of a collective write and writes them back, which would undo a
// write that a worker has made meanwhile.
void wait_for_background_writes(File& file);

}  // namespace gpuio
