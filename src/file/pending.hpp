#pragma once

#include <list>

#include "comm/meeting.hpp"
#include "engine/engine.hpp"

namespace gpuio {

// The calls on one file that have returned and may not have finished. Any thread may use it, and no
// method fails for lack of memory.
class Pending {
 public:
  struct Kind {
    bool writes = false;
    bool collective = false;
    bool deferred = false;  // The application takes it for finished.
  };
  void add(const Operation::Pointer& operation, Kind kind);

  // Held by whatever may still write the file in the background.
  class Writing {
   public:
    explicit Writing(Pending& pending);
    Writing(const Writing&) = delete;
    Writing& operator=(const Writing&) = delete;
    ~Writing();

   private:
    Pending& pending_;
  };
  bool has_writes() const { return writes_ > 0; }
  static bool any_has_writes() { return all_writes_.load(std::memory_order_relaxed) > 0; }

  // Collectives finish in the order of their calls. Both are null if none is unfinished.
  Operation::Pointer oldest_collective();
  Operation::Pointer newest_collective();

  // For a call that every rank of the file makes, so none is waited for in vain.
  void finish_collectives();
  bool all_ranks_are_coming() const { return coming_ > 0; }

  void finish_each();
  void finish_nonblocking_writes();
  std::vector<Operation::Pointer> unfinished(FunctionRef<bool(Kind)> wanted);
  void wait_for(FunctionRef<bool(Kind)> wanted);

  // Throws the first failure that the application has not been told of, and forgets the others.
  void report();

  // A meeting that this rank has left still has messages to take.
  void keep(std::unique_ptr<Meeting> left);
  void clear_meetings();

  // A collective has returned before its end, whose ranks may not hear of each other's failures.
  // The next sync or close then has a vote, in which this rank gives `unshared`.
  bool owes_vote = false;
  void note_unshared(const Failure& failure);
  std::optional<Failure> take_unshared();

  // Held by the thread that attends the oldest collective.
  std::mutex attending;

 private:
  struct Entry {
    Operation::Pointer operation;
    Kind kind;
  };
  void prune();

  static inline std::atomic<int> all_writes_{0};
  std::atomic<int> writes_{0};
  std::atomic<int> coming_{0};

  std::mutex mutex_;  // For the rest.
  std::list<Entry> entries_;
  std::size_t prune_at_ = 0;
  std::list<Operation::Pointer> collectives_;
  std::list<std::unique_ptr<Meeting>> meetings_;
  std::optional<Failure> unshared_;
};

}  // namespace gpuio
