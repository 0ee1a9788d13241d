#include "collective/party.hpp"

#include <algorithm>

#include "collective/gpu_aware.hpp"
#include "layout/wire.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

bool sends_device_pointers(const Job& job) {
  const Device* device = job.buffer().device();
  const Automatic setting = job.setup().settings.gpu_aware;
  if (setting != Automatic::automatic) return setting == Automatic::yes;
  return device == nullptr || twophase::mpi_sends_from(device->traits().api);
}

void describe_settings(const Setup& setup, Direction direction, Survey& survey) {
  const auto& [view, hints, settings] = setup;
  survey.converted = view.converts();
  survey.strategy = static_cast<Bytes>(settings.collective);
  survey.forced = hints.buffering(direction) == true;
  survey.forbidden = hints.buffering(direction) == false;
  survey.no_sieving = !hints.may_sieve_writes;
  survey.vendor_locks = hints.vendor_locks;
  survey.no_background = !settings.background;
  survey.direct = settings.direct;
  survey.depth = settings.depth;
  survey.minus_buffer = -hints.cb_buffer_size;
  survey.cb_nodes = hints.cb_nodes;
  survey.striping_unit = std::min(hints.striping_unit, 4 * kGiB);
  survey.striping_factor = std::min(hints.striping_factor, kMiB);
  survey.minus_mpi_round =
      -std::min(hints.mpi_cb_buffer_size, 4 * kGiB) * std::min(hints.mpi_cb_nodes, kMiB);
}

void describe_bytes(File& file, const Job& job, Survey& survey) {
  const Range span = job.span();
  const StorageTraits storage = storage_of(file, span);
  const Bytes run = job.mean_run();
  const Bytes stripe = std::max<Bytes>(storage.stripes.size, 1);
  survey.minus_begin = -span.begin;
  survey.end = span.end;
  survey.longest_span = span.size();
  survey.most_runs = job.all().stored() / run;
  survey.holes = job.has_holes();
  survey.narrow = run < storage.wide_run();
  survey.off_stripes = span.begin % stripe != 0 || (job.has_holes() && run % stripe != 0);
  survey.backwards = !job.places().ascending();
  survey.misplaced = job.view().misplaced;
  // Elsewhere gpuio does the two-phase I/O, and only its aggregators open the file.
  const bool may_delegate =
      !storage.parallel() || job.setup().settings.collective == Strategy::delegate;
  // Asking about locks opens the file, which a program with only host buffers is spared.
  if (may_delegate && file.has_staged) survey.lacks_locks = lacks_locks(file, job);
  survey.unsurveyed = may_delegate && !file.has_staged && job.direction() == Direction::write &&
                      !job.view().contiguous();
  survey.last_rank = file.team().rank();
  survey.minus_first_rank = -file.team().rank();
  survey.not_gpu_aware = !file.team().one_node() && !sends_device_pointers(job);
}

}  // namespace

Memory Classified::take(const gpuio_access& access) {
  if (failure) throw Failure(*failure);
  return memory ? std::move(*memory) : Memory::of(access.buffer, access.count, access.type);
}

void Party::describe() {
  survey = {};
  attempt(failure, [&] {
    describe_settings(job ? job->setup() : *file.setup(), direction, survey);
    survey.atomic = file.atomic();
    survey.defers = file.backlog().in_use();
    if (job && job->all().stored() > 0) describe_bytes(file, *job, survey);
    // A client may not yet know of what another has written, so the greatest size counts. Where
    // nobody can have written, one answer is enough.
    const bool settled =
        file.has_mode(MPI_MODE_RDONLY) && file.volume().system != FileSystem::other;
    if (direction == Direction::read && (!settled || file.team().rank() == 0))
      survey.file_size = file.mpi().get(GPUIO_SIZE);
  });
}

void Party::take_in_survey() {
  if (direction == Direction::write || survey.failed != 0) return;
  survey.end = std::min(survey.end, survey.file_size);
  if (job && job->etypes() > 0) job->stop_at_file_size(survey.file_size);
}

CollectiveRoute Party::route() const {
  const Team& team = file.team();
  CollectiveFacts facts{survey, storage_of(file, survey.span())};
  facts.direction = direction;
  facts.ranks = team.size();
  facts.nodes = team.network() ? static_cast<int>(team.network()->topology().nodes.size()) : 1;
  facts.nonblocking = nonblocking;
  facts.inside_mpi = file.mpi().inside_mpi();
  facts.mpi_trusted = file.mpi_collectives_trusted();
  facts.declined = two_phase ? two_phase->declined() : nullptr;
  return choose(facts);
}

void Party::start_two_phase(const CollectiveRoute& route) {
  twophase::Part part;
  attempt(failure, [&] {
    if (!job) return;
    const Bytes scratch = std::min(kMostScratch, job->setup().hints.cb_buffer_size);
    part = {&job->buffer(), slice(job->places(), job->in_view({{}, job->valid()})),
            job->conversion(), job->mover_options(scratch)};
  });
  two_phase = must_allocate([&] {
    return std::make_unique<twophase::TwoPhase>(
        call, route.terms, part, [&] { return file.descriptor(); }, failure);
  });
}

void Party::wait_for_two_phase(bool to_the_end) {
  call.wait([&] { return two_phase->advance() || two_phase->wait_for_copy(); },
            [&] { return to_the_end ? two_phase->finished() : two_phase->agreed(); });
}

}  // namespace gpuio
