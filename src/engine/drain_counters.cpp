#include "engine/drain_counters.hpp"

#include "support/must_allocate.hpp"
#include "support/threads.hpp"

namespace gpuio {

bool DrainCounters::open(Call& call) {
  if (opened_) return *opened_;
  // MPICH 4.0 on UCX reads the wrong bytes of a window over memory that is not its own.
  void* memory = nullptr;
  const int code = PMPI_Win_allocate(sizeof *drained_, sizeof *drained_, MPI_INFO_NULL,
                                     call.team().network()->comm(), &memory, &window_);
  if (code == MPI_SUCCESS) {
    const std::lock_guard lock(publishing_);
    drained_ = new (memory) std::atomic<Bytes>(0);
    PMPI_Win_set_errhandler(window_, MPI_ERRORS_RETURN);
  }
  opened_ = call.greatest<1>({code == MPI_SUCCESS ? 0 : 1})[0] == 0;
  return *opened_;
}

void DrainCounters::close() {
  forget();
  {
    const std::lock_guard lock(publishing_);
    drained_ = nullptr;
  }
  if (std::exchange(opened_, false).value_or(false)) check_mpi(PMPI_Win_free(&window_));
}

void DrainCounters::publish(Bytes call) {
  const std::lock_guard lock(publishing_);
  if (drained_ != nullptr) *drained_ = call;
}

void DrainCounters::note(Bytes call, Range span, const std::vector<int>& ranks) {
  if (ranks.empty()) return;
  span_ = holders_.empty() ? span : span.hull(span_);
  awaited_ = call;
  must_allocate([&] { holders_.insert(ranks.begin(), ranks.end()); });
}

void DrainCounters::wait_for(Range range) {
  if (holders_.empty() || !range.overlaps(span_)) return;
  for (const int rank : holders_) {
    for (Backoff backoff;; backoff.pause()) {
      Bytes drained = 0;
      check_mpi(PMPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window_));
      check_mpi(PMPI_Get(&drained, 1, MPI_INT64_T, rank, 0, 1, MPI_INT64_T, window_));
      check_mpi(PMPI_Win_unlock(rank, window_));
      if (drained >= awaited_) break;
      poke_mpi();
    }
  }
  forget();
}

void DrainCounters::forget() { holders_.clear(); }

}  // namespace gpuio
