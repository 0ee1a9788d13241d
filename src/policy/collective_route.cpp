#include "policy/collective_route.hpp"

#include <algorithm>

#include "support/stage.hpp"

namespace gpuio {
namespace {

using Way = CollectiveRoute::Way;

// On one node a window should stay in the CPU's cache. Across a network, latency counts more.
constexpr Bytes kLocalWindow = kMiB;
constexpr Bytes kLargeWindow = 4 * kMiB;
constexpr Bytes kUsualWindows = 8;
// Each rank maps the windows of all of its node's aggregators.
constexpr Bytes kMostOfAggregator = 24 * kMiB;
constexpr Bytes kMostOfNode = 48 * kMiB;
// A page cache takes any number of readers, but one writer to a file at a time. A second writer
// prepares its window meanwhile.
constexpr Bytes kReadersPerNode = 4;
constexpr Bytes kWritersPerNode = 2;
// On a page cache, less than this is over sooner than ranks or threads can share it.
constexpr Bytes kSmallTotal = 256 * kKiB;
constexpr Bytes kSmallestHandedOver = 2 * kMiB;
constexpr Bytes kFewRuns = 4;

bool writes(const CollectiveFacts& facts) { return facts.direction == Direction::write; }

bool is_small(const CollectiveFacts& facts) {
  return facts.storage.system == FileSystem::local &&
         facts.survey.most_bytes <= kSmallTotal / facts.ranks;
}

// Probably no rank has bytes within another's span. Only speed depends on that.
bool lie_apart(const CollectiveFacts& facts) {
  return facts.survey.longest_span <= facts.survey.span.size() / facts.ranks;
}

bool gains_from_aggregation(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  if (all.span.empty() || facts.ranks == 1) return false;
  if (all.forced) return true;
  if (is_small(facts) && all.strategy == Strategy::automatic &&
      (!writes(facts) || all.most_runs <= kFewRuns)) {
    return false;
  }
  if (all.holes && (all.narrow || !lie_apart(facts))) return true;
  // Two clients that write one stripe take its lock from each other.
  return is_striped(facts.storage.system) && all.last_rank > all.first_rank &&
         (all.narrow || (writes(facts) && all.off_stripes));
}

const char* why_not_two_phase(const CollectiveFacts& facts, bool may_delegate) {
  const Survey& all = facts.survey;
  if (all.strategy == Strategy::delegate && may_delegate) return "gpuio_collective is delegate";
  if (all.atomic) return "the file is in atomic mode";
  if (all.converted && !writes(facts)) return "the view is external32 or gpuio_float32";
  if (facts.storage.system == FileSystem::mpi_only) return "only the MPI may use this file system";
  if (all.vendor_locks) return "a hint sets the MPI's own way of locking";
  return facts.declined;
}

void shape_two_phase(const CollectiveFacts& facts, CollectiveRoute& route) {
  const Survey& all = facts.survey;
  const bool parallel = facts.storage.parallel();
  Demand& demand = route.demand;
  demand.span = all.span;
  demand.stripes = facts.storage.stripes_or(all.hinted);
  demand.aggregators =
      facts.nodes * (writes(facts) || parallel ? kWritersPerNode : kReadersPerNode);
  if (is_small(facts) && facts.nodes == 1) demand.aggregators = 1;
  // Lustre is fastest with one client for each of a file's objects.
  if (parallel && demand.stripes.count > 0)
    demand.aggregators = std::min(demand.aggregators, demand.stripes.count);
  if (all.cb_nodes > 0) demand.aggregators = all.cb_nodes;

  const Bytes on_node = divide_up(std::min<Bytes>(demand.aggregators, facts.ranks), facts.nodes);
  const Bytes budget = std::min({all.buffer, kMostOfAggregator, kMostOfNode / on_node});
  const bool deep = parallel || all.direct || all.depth > 0;
  const Bytes most = all.depth > 0
                         ? std::min<Bytes>(all.depth, Slot::kMost - 2)
                         : StorageTraits{{}, {}, static_cast<int>(on_node)}.most_requests();
  const Bytes cached = facts.nodes == 1 && demand.stripes.size == 0 ? kLocalWindow : kLargeWindow;
  const Bytes wanted = deep ? budget / std::max(kUsualWindows, all.depth + 2)
                            : std::min(cached, budget / kOpenWindows);
  demand.window = request_size(demand.stripes.size, wanted, std::min(budget, 4 * kLargeWindow));
  if (demand.stripes.count > 0 && demand.aggregators > 1) {
    // One window does not reach another aggregator's targets.
    const Bytes own = std::max<Bytes>(demand.stripes.count / demand.aggregators, 1);
    demand.window = std::min(demand.window, own * demand.stripes.size);
  }
  demand.slots = static_cast<int>(
      std::clamp<Bytes>(budget / demand.window, 1, deep ? most + 2 : kOpenWindows));

  const bool returns = facts.manner == GPUIO_NONBLOCKING || route.background || route.deferred;
  route.store = posix_options(facts.storage);
  route.store.depth = deep ? static_cast<int>(most) : returns && !is_small(facts) ? 1 : 0;
  route.store.direct = all.direct;
  route.copies_at_once = !returns && all.most_bytes <= kSmallCall;
  route.gpu_aware = !all.not_gpu_aware;
  route.refreshes = facts.may_read_back && facts.nodes > 1 && !is_coherent(facts.storage.system);
  route.plans = returns || !writes(facts) || all.irregular;
}

const char* why_not_delegate(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  if (all.misplaced) return "the MPI would misplace the view's bytes";
  if (!facts.mpi_trusted) return "one of the MPI's collectives has failed on this file";
  if (writes(facts) && all.uncuttable) return "the MPI would rewrite the holes";
  return nullptr;
}

CollectiveRoute choose_way(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  CollectiveRoute route;
  if (facts.failed || !gains_from_aggregation(facts) || (all.atomic && facts.inside_mpi))
    return route;
  if (all.forbidden || all.backwards) {
    route.reasons.add("not two-phase", "a hint forbids it, or a view goes backwards");
    return route;
  }
  const bool blocks = facts.manner != GPUIO_NONBLOCKING;
  const bool holds = blocks && writes(facts) && !all.cannot_hold;
  const char* why = why_not_two_phase(facts, blocks && !holds);
  if (why == nullptr) {
    route.way = Way::two_phase;
    route.deferred = holds;
    if (writes(facts) && all.defers && !facts.works_in_background)
      route.reasons.add("not deferred", "between nodes that needs GPUIO_WRITE_BEHIND to be set");
    return route;
  }
  route.reasons.add("not native", why);
  if (!blocks) return route;
  if (const char* why_not = why_not_delegate(facts)) {
    route.reasons.add("not two-phase", why_not);
    return route;
  }
  route.way = Way::delegate;
  route.plans = !writes(facts);
  route.one_round = all.atomic;
  // Readers that lie apart all move in each round, and the MPI lets each read its own.
  route.round = route.one_round || (!writes(facts) && lie_apart(facts) && !all.forced)
                    ? kNoLimit
                    : all.mpi_round;
  return route;
}

}  // namespace

void Survey::merge(const Survey& other) {
  for (const auto hull : {&Survey::span, &Survey::deferred})
    this->*hull = (this->*hull).hull(other.*hull);
  for (const auto greatest : {&Survey::longest_span, &Survey::most_bytes, &Survey::most_runs,
                              &Survey::depth, &Survey::cb_nodes})
    this->*greatest = std::max(this->*greatest, other.*greatest);
  for (const auto least : {&Survey::buffer, &Survey::mpi_round})
    this->*least = std::min(this->*least, other.*least);
  for (const auto any :
       {&Survey::holes, &Survey::narrow, &Survey::off_stripes, &Survey::backwards,
        &Survey::irregular, &Survey::misplaced, &Survey::uncuttable, &Survey::not_gpu_aware,
        &Survey::in_foreground, &Survey::staged, &Survey::taken, &Survey::defers,
        &Survey::cannot_hold, &Survey::atomic, &Survey::converted, &Survey::forced,
        &Survey::forbidden, &Survey::vendor_locks, &Survey::direct})
    this->*any = this->*any || other.*any;
  first_rank = std::min(first_rank, other.first_rank);
  last_rank = std::max(last_rank, other.last_rank);
  strategy = std::max(strategy, other.strategy);
  hinted = {std::max(hinted.size, other.hinted.size), std::max(hinted.count, other.hinted.count)};
}

CollectiveRoute choose(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  CollectiveRoute route = choose_way(facts);
  // A rank that writes alone with write-behind returns soon anyway.
  route.background = facts.manner == GPUIO_SPLIT && facts.works_in_background && !all.defers &&
                     !all.in_foreground && !all.span.empty() &&
                     (facts.storage.parallel() || all.most_bytes >= kSmallestHandedOver) &&
                     route.way != Way::delegate;
  // The stock MPI too leaves a rank that moves its own host bytes with its own failure.
  route.verdict = route.way == Way::two_phase || all.staged || route.background ||
                  facts.manner == GPUIO_NONBLOCKING;
  if (route.way == Way::two_phase) shape_two_phase(facts, route);
  return route;
}

// An aggregator may have to hold every rank's.
Bytes most_words(int ranks) { return std::clamp<Bytes>(2 * kMiB / ranks, 256, 128 * kKiB); }

// Waiting is worth about as long as moving the runs one by one would take.
std::chrono::microseconds patience(Bytes runs) {
  return std::chrono::microseconds(std::clamp<Bytes>(runs, 10'000, 150'000) * 200);
}

// ROMIO keeps several offset lists, of about 60 bytes a run in all.
Bytes delegated_slot(Bytes mean_run, Bytes round) {
  constexpr Bytes kLargest = 16 * kMiB;
  constexpr Bytes kMostRuns = 512 * kKiB;
  return std::min({kLargest, std::clamp<Bytes>(mean_run, 1, kLargest) * kMostRuns, round});
}

}  // namespace gpuio
