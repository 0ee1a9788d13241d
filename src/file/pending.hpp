#pragma once

#include <list>

#include "engine/engine.hpp"
#include "support/threads.hpp"

namespace gpuio {

// The calls on one file that have returned and may not have ended. Any thread may use it.
class Pending {
 public:
  struct Kind {
    bool collective = false;  // These complete in the order of their calls.
    bool deferred = false;    // The application takes it for complete.
  };
  // Gives it to the engine, to run after those. If this throws, nothing has happened.
  void start(const Operation::Pointer& operation, Kind kind,
             std::vector<Operation::Pointer> after = {});

  // These do not fail for lack of memory.
  enum Which { kAll, kDeferred, kNotDeferred };
  std::vector<Operation::Pointer> unfinished(Which which = kAll);
  void finish_each(Which which = kAll);

  // Throws the first failure that the application has not been told of, and forgets the others.
  void report();

  // Ranks have moved their parts of a collective with no verdict. The next sync or close then has a
  // vote, in which this rank gives `unshared`.
  bool votes_at_sync = false;
  void note_unshared(const Failure& failure);
  std::optional<Failure> take_unshared();

  // How long its collectives have been polled with no word from their peers. The engine's.
  Clock::duration polled_in_vain{};

 private:
  struct Entry {
    Operation::Pointer operation;
    bool deferred;
  };
  void prune();

  std::mutex mutex_;  // For the rest.
  std::list<Entry> entries_;
  std::size_t prune_at_ = 0;
  std::weak_ptr<Operation> newest_collective_;
  std::optional<Failure> unshared_;
};

}  // namespace gpuio
