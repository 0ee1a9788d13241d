#include "collective/participant.hpp"

#include <algorithm>

#include "collective/gpu_aware.hpp"
#include "layout/wire.hpp"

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
  survey.strategy = settings.collective;
  survey.forced = hints.buffering(direction) == true;
  survey.forbidden = hints.buffering(direction) == false;
  survey.vendor_locks = hints.vendor_locks;
  survey.in_foreground = !settings.background;
  survey.direct = settings.direct;
  survey.depth = settings.depth;
  survey.buffer = hints.cb_buffer_size;
  survey.cb_nodes = hints.cb_nodes;
  survey.hinted = {std::min(hints.striping_unit, 4 * kGiB), std::min(hints.striping_factor, kMiB)};
  survey.mpi_round =
      std::min(hints.mpi_cb_buffer_size, 4 * kGiB) * std::min(hints.mpi_cb_nodes, kMiB);
}

void describe_bytes(File& file, const Job& job, Survey& survey) {
  const Team& team = file.team();
  const Range span = survey.span = job.span();
  const StorageTraits storage = storage_of(file, span);
  const Bytes run = job.mean_run();
  const Bytes stripe = std::max<Bytes>(storage.stripes.size, 1);
  survey.longest_span = span.size();
  survey.most_bytes = survey.all_bytes = job.all().stored();
  survey.most_runs = job.all().stored() / run;
  survey.first_rank = survey.last_rank = team.rank();
  survey.holes = job.has_holes();
  survey.narrow = run < storage.wide_run();
  survey.off_stripes = span.begin % stripe != 0 || (survey.holes && run % stripe != 0);
  survey.backwards = !job.places().ascending();
  survey.irregular = survey.holes && needs_more_words(job.places(), most_words(team.size()));
  survey.misplaced = job.view().misplaced;
  survey.uncuttable = survey.holes && (job.view().converts() || job.view().etype_has_holes);
  survey.not_gpu_aware = !team.one_node() && !sends_device_pointers(job);
}

}  // namespace

void Participant::describe() {
  attempt(failure, [&] {
    describe_settings(job ? job->setup() : *file.setup(), direction, survey);
    survey.atomic = file.atomic();
    survey.defers = file.backlog().in_use();
    if (const Range waiting = survey.defers ? file.backlog().hull() : Range(); !waiting.empty())
      survey.deferred = waiting;
    if (has_bytes()) describe_bytes(file, *job, survey);
  });
}

CollectiveFacts Participant::facts() const {
  const Team& team = file.team();
  CollectiveFacts facts{survey, storage_of(file, survey.span), direction, manner};
  facts.ranks = team.size();
  facts.nodes = team.nodes();
  facts.works_in_background = team.works_in_background();
  facts.inside_mpi = file.mpi().inside_mpi();
  facts.mpi_trusted = file.mpi_collectives_trusted();
  return facts;
}

}  // namespace gpuio
