#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <functional>

#include "support/stage.hpp"
#include "support/statistics.hpp"

namespace gpuio {

// File requests that are in flight together, one to a slot. They run on a pool of threads that make
// only system calls: Linux AIO queues only direct I/O, and Darshan and DAOS's interception library
// see neither it nor io_uring. Destroy it before what the requests use: it waits for them.
class IoQueue final : public Stage {
 public:
  // Returns the bytes moved. It may not call MPI.
  using Request = std::function<Bytes(const Slot&)>;

  // At most `depth` run at a time. With zero they run in `start`, on the calling thread.
  IoQueue(int depth, Request request) : depth_(depth), request_(std::move(request)) {}
  IoQueue(const IoQueue&) = delete;
  IoQueue& operator=(const IoQueue&) = delete;
  ~IoQueue() override;

  bool start(Slot& slot) override;
  bool done(Slot& slot) override;
  void wait(const Slot& slot) override;
  bool synchronous() const override { return depth_ == 0 || on_caller_; }
  // Whether requests that start from now on do so on the calling thread, whatever the depth.
  void run_on_caller(bool on_caller) { on_caller_ = on_caller; }

  // Ends the threads, which must have nothing left to do.
  static void stop_threads();

 private:
  class Threads;
  struct Entry {
    IoQueue* queue = nullptr;
    Entry* next = nullptr;  // Among those that wait for a thread.
    Slot slot;
    std::exception_ptr failure;
    std::atomic<bool> busy{false};
  };
  void perform(Entry& entry) noexcept;

  int depth_;
  bool on_caller_ = false;
  Request request_;
  Statistics* statistics_ = Statistics::current();
  std::array<Entry, Slot::kMost> entries_;
  int running_ = 0;  // These two are under the mutex of the threads.
  int waiting_ = 0;
};

}  // namespace gpuio
