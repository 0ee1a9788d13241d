#include "collective/survey.hpp"

#include <algorithm>

#include "layout/walk.hpp"

namespace gpuio {
namespace {

// Each is reduced by its maximum, so the least of something travels negated.
enum Field {
  kVote,
  kUnfit,
  kOverlaps,
  kHasHoles,
  kForced,
  kAtomic,
  kStrategy,
  kLeastRound,
  kLeastBegin,
  kEnd,
  kLeastBuffer,
  kAggregators,
  kStripe,
  kServers,
  kFields,
};

}  // namespace

Survey Survey::of(File& file, Job& job) {
  const Group& group = file.group();
  std::array<Bytes, kFields> field{};
  std::optional<Failure> failure;
  Range span;
  attempt(failure, [&] {
    if (job.direction() == Direction::read && job.etypes() > 0)
      job.stop_at_file_size(file.mpi().get(GPUIO_SIZE));
    span = bounds_of(job.places(), job.in_view(job.all()));
    field[kAtomic] = file.atomic();
  });
  const Hints& hints = job.setup().hints;
  const auto buffering = hints.buffering(job.direction());
  const Bytes end_before = group.reduce_before(MPI_MAX, span.end);
  field[kVote] = group.vote(failure);
  field[kUnfit] =
      buffering == false || (!span.empty() && (job.view().misplaced || !job.places().ascending()));
  field[kOverlaps] = !span.empty() && span.begin < end_before;
  field[kHasHoles] = span.size() != job.all().stored();
  field[kForced] = buffering == true;
  field[kStrategy] = static_cast<Bytes>(job.setup().settings.collective);
  field[kLeastRound] =
      -std::min(hints.mpi_cb_buffer_size, 4 * kGiB) * std::min(hints.mpi_cb_nodes, kMiB);
  field[kLeastBegin] = span.empty() ? -kNoLimit : -span.begin;
  field[kEnd] = span.end;
  field[kLeastBuffer] = -hints.cb_buffer_size;
  field[kAggregators] = hints.cb_nodes;
  field[kStripe] = std::min(hints.striping_unit, 4 * kGiB);
  field[kServers] = std::min(hints.striping_factor, kMiB);
  field = group.reduce(MPI_MAX, field);
  group.throw_if_failed(field[kVote], failure);

  return {field[kUnfit] != 0,
          field[kOverlaps] != 0 && field[kHasHoles] != 0,
          field[kForced] != 0,
          field[kAtomic] != 0,
          static_cast<Strategy>(field[kStrategy]),
          -field[kLeastRound],
          {job.direction(),
           {-field[kLeastBegin], field[kEnd]},
           -field[kLeastBuffer],
           field[kAggregators],
           field[kStripe],
           field[kServers]}};
}

}  // namespace gpuio
