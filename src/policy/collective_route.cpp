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
// One core unpacks about a quarter of what a fast link carries. Beyond a few thousand clients, the
// servers are the limit.
constexpr Bytes kAggregatorsPerLink = 4;
constexpr Bytes kEnoughAggregators = 4096;
constexpr Bytes kDirectWindow = 2 * kMiB;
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

// Merged pieces that may still have many holes between them are left to the cache.
bool goes_direct(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  const bool dense = all.all_bytes >= all.span.size() - all.span.size() / 64;
  return facts.storage.goes_direct(all.direct, facts.direction,
                                   dense || !all.narrow || !writes(facts) ? all.all_bytes : 0);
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
  if (!is_striped(facts.storage.system) || all.last_rank == all.first_rank) return false;
  // Two clients take a lock from each other if they write one stripe, or on Lustre one object.
  const bool lockless = !all.converted && facts.storage.goes_direct(all.direct, facts.direction,
                                                                    all.most_bytes / all.most_runs);
  if (writes(facts) && facts.storage.writers_contend(facts.nodes) && !lockless) return true;
  const Bytes mean_gap = (all.span.size() - all.all_bytes) / (all.last_rank - all.first_rank);
  const bool share_stripes = all.holes || mean_gap < facts.storage.wide_run();
  return share_stripes && (all.narrow || (writes(facts) && all.off_stripes));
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

// `locked` are the stripes that no two aggregators should share, or zeros.
int count_aggregators(const CollectiveFacts& facts, Stripes locked) {
  const auto [stripe, targets] = locked;
  const Bytes nodes = facts.nodes;
  Bytes count = nodes * (writes(facts) ? kWritersPerNode : kReadersPerNode);
  if (is_small(facts) && nodes == 1) count = 1;
  if (facts.storage.parallel()) {
    // Each should have room for two whole stripes.
    const Bytes fit = std::clamp(kMostOfNode / (2 * std::max<Bytes>(stripe, 1)), kWritersPerNode,
                                 kAggregatorsPerLink);
    count = nodes * std::clamp<Bytes>(kEnoughAggregators / nodes, 1, fit);
  }
  if (targets > 0) count = std::min(count, targets);
  if (facts.survey.cb_nodes > 0) count = facts.survey.cb_nodes;
  count = std::min<Bytes>(count, facts.ranks);
  // With a multiple or a divisor of the targets, no two aggregators share one by accident.
  if (targets > 0 && count > targets) count = round_down(count, targets);
  while (targets > count && targets % count != 0) --count;
  return static_cast<int>(count);
}

void shape_two_phase(const CollectiveFacts& facts, CollectiveRoute& route) {
  const Survey& all = facts.survey;
  const bool parallel = facts.storage.parallel();
  const bool direct = goes_direct(facts);
  Demand& demand = route.demand;
  demand.span = all.span;
  demand.stripes = facts.storage.stripes_or(all.hinted);
  // Only writes into the cache need one client for each of a file's objects. Otherwise a domain is
  // one stretch of the file, and its aggregator hears only from the ranks whose bytes lie there.
  const bool takes_no_lock =
      facts.storage.system == FileSystem::lustre && (direct || !writes(facts));
  if (takes_no_lock || !writes(facts)) demand.stripes.count = 0;
  demand.aggregators = count_aggregators(facts, takes_no_lock ? Stripes() : demand.stripes);

  const Bytes on_node = divide_up(demand.aggregators, facts.nodes);
  const Bytes budget = std::min({all.buffer, kMostOfAggregator, kMostOfNode / on_node});
  const bool deep = parallel || direct || all.depth > 0;
  const Bytes most = all.depth > 0
                         ? std::min<Bytes>(all.depth, Slot::kMost - 2)
                         : StorageTraits{{}, {}, static_cast<int>(on_node)}.most_requests();
  const Bytes cached = facts.nodes == 1 && demand.stripes.size == 0 ? kLocalWindow : kLargeWindow;
  Bytes wanted = deep ? budget / std::max(kUsualWindows, all.depth + 2)
                      : std::min(cached, budget / kOpenWindows);
  if (direct && all.depth == 0)
    wanted = std::max(wanted, std::min(kDirectWindow, budget / kOpenWindows));
  demand.window = request_size(demand.stripes.size, wanted, std::min(budget, 4 * kLargeWindow));
  if (takes_no_lock) demand.stripes.size = std::min(demand.stripes.size, demand.window);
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
  route.store.direct = direct;
  route.copies_at_once = !returns && all.most_bytes <= kSmallCall;
  route.gpu_aware = !all.not_gpu_aware;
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
        &Survey::forbidden, &Survey::vendor_locks})
    this->*any = this->*any || other.*any;
  first_rank = std::min(first_rank, other.first_rank);
  last_rank = std::max(last_rank, other.last_rank);
  all_bytes = std::min(all_bytes, kNoLimit - other.all_bytes) + other.all_bytes;
  strategy = std::max(strategy, other.strategy);
  direct = std::max(direct, other.direct);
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
  route.refreshes = route.way != Way::alone && facts.nodes > 1 && facts.storage.parallel() &&
                    !is_coherent(facts.storage.system);
  route.plans = route.plans || route.refreshes;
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
