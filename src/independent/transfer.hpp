// One rank's own transfer, which involves no other rank.
#pragma once

#include "engine/flow.hpp"
#include "independent/job.hpp"
#include "independent/order.hpp"
#include "policy/route.hpp"
#include "store/io_queue.hpp"

namespace gpuio {

struct Started {
  Bytes moved = 0;
  Operation::Pointer later = nullptr;  // Null if the transfer is over.
};

StorageTraits storage_of(File& file, Range span);

// The job has been placed.
Route route_for(File& file, const Job& job, const CallKind& call);

// A Flow from the job's buffer to the store that its route names, or back.
class Transfer {
 public:
  Transfer(File& file, Job& job, const Route& route);

  // If the thread is `attending`, it may make one request or wait for one copy.
  bool advance(bool attending);
  bool finished() const { return !cufile_ && flow_.finished(); }

  // Runs what is left, and returns the packed bytes moved.
  Bytes finish();

 private:
  IoQueue::Request request_for(File& file);
  void start_cufile(Descriptor& file);
  bool cut(Slot& slot);
  Chunk next_chunk() const;

  const Job& job_;
  Route route_;
  Point next_;
  Range skipped_;  // What cuFile has moved.
  Source source_;
  std::optional<RangeLock> lock_;
  std::optional<PosixStore> posix_;
  // Destroyed before those: they wait until the file system has left the slots.
  IoQueue requests_;
  std::unique_ptr<IoQueue> cufile_;
  Flow flow_;
};

// Runs a placed job now, and returns the packed bytes moved.
Bytes run_alone(File& file, Job& job, const Route& route);

// Runs a placed job, or leaves it to the engine if the route says so.
Started start_alone(File& file, Job& job, const Route& route);

// At the shared pointer. With `exclusive`, no other rank is using it, so it may move in steps.
Bytes run_shared(File& file, Job& job, bool exclusive);

// A transfer that the engine runs, once the application's GPU work has passed the fences.
class BackgroundTransfer : public Operation {
 public:
  BackgroundTransfer(File& file, Job job, const Route& route, Fences fences);

 protected:
  bool ready() override { return have_passed(fences_); }
  bool advance() override;
  void clean_up() noexcept override;

  File& file_;
  std::optional<Job> job_;
  std::unique_ptr<Transfer> transfer_;  // Large, and thousands may be waiting for their turn.

 private:
  Route route_;
  Fences fences_;
  InFlight waiting_;
  InFlight running_;
};

}  // namespace gpuio
