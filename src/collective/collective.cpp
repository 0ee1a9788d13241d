#include "collective/collective.hpp"

#include "collective/delegate.hpp"
#include "collective/native/native.hpp"
#include "collective/survey.hpp"
#include "pipeline/independent.hpp"
#include "pipeline/order.hpp"
#include "pipeline/pointer_claim.hpp"

namespace gpuio {
namespace {

Bytes flag(bool value) { return value ? 1 : 0; }

// Runs `step` here, and fails on every rank if it has failed on one.
Bytes on_every_rank(const Group& group, FunctionRef<Bytes()> step) {
  std::optional<Failure> failure;
  Bytes result = 0;
  attempt(failure, [&] { result = step(); });
  group.share(failure);
  return result;
}

// Small calls are spared setting up shared memory. The crossover has not been measured.
constexpr Bytes kNativeFrom = 256 * kKiB;

const char* why_not_native(const File& file, const Job& job, const Survey& all) {
  if (all.strategy == Strategy::delegate) return "not native: gpuio_collective is delegate";
  if (all.atomic) return "not native: the file is in atomic mode";
  if (job.view().external32) return "not native: the view is external32";
  if (file.group().size() == 1) return "not native: the file has one rank";
  if (all.demand.span.size() < (all.strategy == Strategy::automatic ? kNativeFrom : 1))
    return "not native: the call spans less than 256 KiB";
  return nullptr;
}

// Chooses how placed jobs move, from what all ranks hold, and moves them.
Bytes run_placed(File& file, Job& job) {
  const Survey all = Survey::of(file, job);
  if (all.unfit && all.interleaved)
    because("not two-phase: a hint forbids it, or a view goes backwards");
  if (all.unfit || (all.atomic && file.mpi().inside_mpi()) || (!all.interleaved && !all.forced)) {
    return on_every_rank(file.group(), [&] { return run_independent(file, job); });
  }
  const bool automatic = all.strategy == Strategy::automatic;
  if (const char* why = why_not_native(file, job, all)) {
    because(why);
  } else {
    // On a parallel file system the MPI's collective is tuned, and ours has not been measured.
    if (const auto moved = native::run(file, job, all.demand, automatic)) {
      count(Path::native, *moved);
      return *moved;
    }
  }
  if (!file.mpi_collectives_trusted()) {
    because("not two-phase: one of the MPI's collectives has failed on this file");
    return on_every_rank(file.group(), [&] { return run_independent(file, job); });
  }
  count(Path::delegate, job.valid().packed);
  return run_delegated(file, job, all.atomic ? kNoLimit : all.mpi_round);
}

// A sequential file's pointer can be neither read nor set, so the ranks use it in turn.
Bytes run_in_turn(File& file, Job& job) {
  const Group& group = file.group();
  int earlier_failed = 0;
  if (group.rank() > 0) {
    check_mpi(PMPI_Recv(&earlier_failed, 1, MPI_INT, group.rank() - 1, 0, group.comm(),
                        MPI_STATUS_IGNORE));
  }
  std::optional<Failure> failure;
  Bytes moved = 0;
  if (earlier_failed == 0) attempt(failure, [&] { moved = run_shared(file, job, true); });
  const int failed = earlier_failed != 0 || failure ? 1 : 0;
  if (group.rank() + 1 < group.size())
    check_mpi(PMPI_Send(&failed, 1, MPI_INT, group.rank() + 1, 0, group.comm()));
  group.share(failure);
  return moved;
}

Bytes run_ordered(File& file, Job& job) {
  const MpiFile& mpi = file.mpi();
  if (file.has_mode(MPI_MODE_SEQUENTIAL) && !mpi.inside_mpi()) return run_in_turn(file, job);
  const Group& group = file.group();
  const Bytes total = group.reduce<1>(MPI_SUM, {job.etypes()})[0];
  const Bytes own_pointer = on_every_rank(group, [&]() -> Bytes {
    if (group.rank() != 0) return 0;
    return mpi.inside_mpi() ? mpi.claim_shared(total) : mpi.get(GPUIO_SHARED_POINTER);
  });
  const Bytes pointer = group.reduce<1>(MPI_SUM, {own_pointer})[0];
  const Bytes offset = pointer + group.reduce_before(MPI_SUM, job.etypes());
  on_every_rank(group, [&] {
    job.place_at(offset);
    return Bytes{0};
  });
  const Bytes moved = run_placed(file, job);
  if (!mpi.inside_mpi()) mpi.seek_shared(pointer + total);
  return moved;
}

}  // namespace

std::optional<Bytes> run_collective(File& file, const gpuio_access& access, Classified own) {
  const Group& group = file.group();
  if (group.reduce<1>(MPI_MAX, {flag(own.staged)})[0] == 0) return std::nullopt;

  std::optional<Job> job;
  std::optional<PointerClaim> claim;
  attempt(own.failure, [&] {
    job.emplace(
        file, access,
        own.memory ? std::move(*own.memory) : Memory::of(access.buffer, access.count, access.type));
    follow_tie(file, *job);
    claim.emplace(file, access, *job);
  });
  group.share(own.failure);
  const Bytes moved =
      access.position == GPUIO_AT_SHARED_POINTER ? run_ordered(file, *job) : run_placed(file, *job);
  claim->keep();
  return moved;
}

}  // namespace gpuio
