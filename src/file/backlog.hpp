#pragma once

#include <map>

#include "engine/drain_counters.hpp"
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
  void use();
  static bool any_in_use() { return files_.load(std::memory_order_relaxed) > 0; }
  ~Backlog();

  // Enters a write that may reach this range, and returns those that it must come after.
  std::vector<Operation::Pointer> enter(const Operation::Pointer& write, Range range);

  // Returns when every write to the range has reached the file.
  void wait_for(Range range);
  // The same for this rank's own part, in a call that all ranks make and vote in afterwards.
  void drain_with_all_ranks();

  // From the first byte that may be waiting to the last.
  Range hull();

  // How long the file is once all has been written, as far as deferred writes go.
  Bytes end() const { return end_; }
  void extend(Bytes end);
  void truncate(Bytes size) { end_ = std::min<Bytes>(end_, size); }

  // One write at a time is open for appending. Entering another, or waiting, seals it.
  void keep_open(std::shared_ptr<Appendable> write);
  std::shared_ptr<Appendable> open_write();
  void seal();

  // A deferred write has failed. `check` throws that, once.
  void fail(const Failure& failure);
  void check();
  // Of all files, closed ones too: the failures that the application has not been told of.
  static std::vector<Failure> take_all_failures();

  DrainCounters& counters() { return counters_; }
  DrainDelay drain_delay;
  Operation::Pointer last_collective;  // The last whose drain is to be published.

 private:
  struct Entry {
    Bytes end;
    Operation::Pointer write;
  };
  using Entries = std::map<Bytes, Entry>;  // By where they begin. They do not overlap.
  Entries::iterator first_reaching(Bytes offset);
  void prune();
  void wait_for_own(Range range);

  static inline std::atomic<int> files_{0};
  std::atomic<bool> in_use_{false};
  std::atomic<bool> failed_{false};
  std::atomic<Bytes> end_{0};
  DrainCounters counters_;  // Used only below MPI_THREAD_MULTIPLE.

  std::mutex mutex_;  // For the rest.
  Entries entries_;
  std::size_t prune_at_ = 0;
  std::shared_ptr<Appendable> open_;
};

}  // namespace gpuio
