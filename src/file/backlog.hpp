#pragma once

#include <map>

#include "engine/engine.hpp"
#include "file/drain_delay.hpp"

namespace gpuio {

// A deferred write that later ones may still be appended to. It does not start before it is sealed.
class Appendable {
 public:
  virtual ~Appendable() = default;
  virtual void seal() = 0;
};

// The writes to one file that the application takes for finished, by where they go. Any thread may
// use it, and no method fails for lack of memory.
class Backlog {
 public:
  // Whether the file has, or has had, write-behind on some rank that this one knows of.
  bool in_use() const { return in_use_; }
  void use() { in_use_ = true; }
  ~Backlog();

  // Enters a write that may reach this range, and returns those that it must come after. That
  // seals the write that is open for appending. `open` is the next one, if this write is such.
  std::vector<Operation::Pointer> enter(const Operation::Pointer& write, Range range,
                                        std::shared_ptr<Appendable> open = nullptr);

  // Returns when every write to the range has reached the file.
  void wait_for(Range range);
  void drain() { wait_for({0, kNoLimit}); }

  // From the first byte that may be waiting to the last.
  Range hull();

  // How long the file is once all has been written, as far as deferred writes go.
  Bytes end() const { return end_; }
  void extend(Bytes end);
  void truncate(Bytes size) { end_ = std::min<Bytes>(end_, size); }

  // One write at a time is open for appending. Entering another, or waiting, seals it.
  std::shared_ptr<Appendable> open_write();
  void seal();
  // Someone is about to wait, so nothing is held back any longer.
  void hurry() {
    seal();
    drain_delay.begin_now();
  }

  // A deferred write has failed. `check` throws that, once.
  void fail(const Failure& failure);
  void check();
  bool has_untold_failure() const { return failed_; }
  int failures() const { return failures_; }  // Told or not.
  // Of all files, closed ones too: the failures that the application has not been told of.
  static std::vector<Failure> take_all_failures();

  DrainDelay drain_delay;

 private:
  struct Entry {
    Bytes end;
    Operation::Pointer write;
  };
  using Entries = std::map<Bytes, Entry>;  // By where they begin. They do not overlap.
  Entries::iterator first_reaching(Bytes offset);
  void prune();

  std::atomic<bool> in_use_{false};
  std::atomic<bool> failed_{false};
  std::atomic<int> failures_{0};
  std::atomic<Bytes> end_{0};

  std::mutex mutex_;  // For the rest.
  Entries entries_;
  std::size_t prune_at_ = 0;
  std::shared_ptr<Appendable> open_;
};

}  // namespace gpuio
