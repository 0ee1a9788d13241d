// One rank's own transfer, which involves no other rank.
#pragma once

#include "engine/flow.hpp"
#include "independent/job.hpp"
#include "independent/order.hpp"
#include "policy/route.hpp"

namespace gpuio {

struct Started {
  Bytes moved = 0;
  Operation::Pointer later = nullptr;  // Null if the transfer is over.
};

// What a route depends on beyond the file and the job. Facts explains them.
struct Manner {
  bool nonblocking = false;
  bool deferred = false;
  bool among_peers = false;
  bool at_shared_pointer = false;
  bool pointer_is_ours = false;
  bool can_end_later = false;
};

StorageTraits storage_of(File& file, Range span);

// Whether the MPI would sieve this job's bytes under a lock that the file system refuses.
bool lacks_locks(File& file, const Job& job);

// Opens our own descriptor if the route needs it. The job has been placed.
Route route_for(File& file, const Job& job, const Manner& manner);

// A Flow from the job's buffer to the store that its route names, or back.
class Transfer {
 public:
  Transfer(File& file, Job& job, const Route& route);

  bool advance();
  bool finished() const { return !cufile_ && flow_.finished(); }

  // Runs what is left, and returns the packed bytes moved.
  Bytes finish();

 private:
  Stage& make_store(File& file);
  void start_cufile(Descriptor& file);
  bool cut(Slot& slot);
  Chunk next_chunk() const;

  const Job& job_;
  Route route_;
  Point next_;
  Range skipped_;  // What cuFile has moved.
  Source source_;
  // Destroyed before the source: they wait until the file system has left its slots.
  std::optional<PosixStore> posix_;
  std::optional<IoQueue> mpi_;
  std::optional<IoQueue> cufile_;
  Flow flow_;
};

// Runs a placed job now, and returns the packed bytes moved.
Bytes run_alone(File& file, Job& job, const Route& route);
inline Bytes run_alone(File& file, Job& job, const Manner& manner) {
  return run_alone(file, job, route_for(file, job, manner));
}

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
  std::optional<Transfer> transfer_;
  std::optional<Path> path_ = Path::background;  // For the statistics.

 private:
  Route route_;
  Fences fences_;
  std::optional<Pending::Writing> writing_;
  InFlight waiting_;
  InFlight running_;
};

}  // namespace gpuio
