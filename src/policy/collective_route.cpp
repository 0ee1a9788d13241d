#include "policy/collective_route.hpp"

#include <algorithm>

namespace gpuio {
namespace {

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
// Small calls on a page cache are spared setting up shared memory.
constexpr Bytes kNativeFrom = 256 * kKiB;
constexpr Bytes kFewRuns = 64;

bool writes(const CollectiveFacts& facts) { return facts.direction == Direction::write; }

// Only in a blocking collective without write-behind is no other write on its way to the holes.
bool must_spare_holes(const CollectiveFacts& facts) {
  return facts.nonblocking ||
         (writes(facts) && facts.survey.defers != 0 && facts.survey.atomic == 0);
}

// Probably no rank has bytes within another's span. Only speed depends on that.
bool lie_apart(const CollectiveFacts& facts) {
  return facts.survey.longest_span <= facts.survey.span().size() / facts.ranks;
}

bool gains_from_aggregation(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  const bool parallel = facts.storage.parallel();
  if (all.span().empty()) return false;
  if (all.forced != 0) return facts.ranks > 1 || !parallel;
  if (facts.ranks == 1) return false;
  if (all.holes != 0 && (all.narrow != 0 || !lie_apart(facts))) return true;
  // Two clients that write one stripe take its lock from each other.
  const bool several = all.last_rank > -all.minus_first_rank;
  return parallel && several && (all.narrow != 0 || (writes(facts) && all.off_stripes != 0));
}

const char* why_not_native(const CollectiveFacts& facts, bool may_delegate) {
  const Survey& all = facts.survey;
  const auto strategy = static_cast<Strategy>(all.strategy);
  if (strategy == Strategy::delegate && may_delegate) return "gpuio_collective is delegate";
  if (all.atomic != 0) return "the file is in atomic mode";
  if (all.converted != 0 && !writes(facts)) return "the view is external32 or gpuio_float32";
  if (facts.ranks == 1) return "the file has one rank";
  // A rank's later read must see its own write, whoever stored it.
  if (facts.storage.system == FileSystem::other) return "only the MPI may use this file system";
  if (all.vendor_locks != 0) return "a hint sets the MPI's own way of locking";
  const bool small = may_delegate ? all.span().size() < kNativeFrom : all.most_runs <= kFewRuns;
  if (small && strategy != Strategy::native && !facts.storage.parallel())
    return may_delegate ? "the call spans less than 256 KiB" : "the call has few pieces";
  return facts.declined;
}

twophase::TwoPhase::Terms terms_for(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  const bool parallel = facts.storage.parallel();
  twophase::TwoPhase::Terms terms;
  terms.direction = facts.direction;
  terms.gpu_aware = all.not_gpu_aware == 0;

  twophase::Demand& demand = terms.demand;
  demand.span = all.span();
  demand.stripes = facts.storage.stripes_or({all.striping_unit, all.striping_factor});
  demand.aggregators =
      facts.nodes * (writes(facts) || parallel ? kWritersPerNode : kReadersPerNode);
  // Lustre is fastest with one client for each of a file's objects.
  if (parallel && demand.stripes.count > 0)
    demand.aggregators = std::min(demand.aggregators, demand.stripes.count);
  if (all.cb_nodes > 0) demand.aggregators = all.cb_nodes;

  const Bytes on_node = divide_up(std::min<Bytes>(demand.aggregators, facts.ranks), facts.nodes);
  const Bytes budget = std::min({-all.minus_buffer, kMostOfAggregator, kMostOfNode / on_node});
  const bool deep = parallel || all.direct != 0 || all.depth > 0;
  const Bytes most = all.depth > 0
                         ? std::min<Bytes>(all.depth, Slot::kMost - 2)
                         : StorageTraits{{}, {}, static_cast<int>(on_node)}.most_requests();
  const Bytes cached = facts.nodes == 1 && demand.stripes.size == 0 ? kLocalWindow : kLargeWindow;
  const Bytes wanted = deep ? budget / std::max(kUsualWindows, all.depth + 2)
                            : std::min(cached, budget / twophase::kSlots);
  demand.window = request_size(demand.stripes.size, wanted, std::min(budget, 4 * kLargeWindow));
  if (demand.stripes.count > 0 && demand.aggregators > 1) {
    // One window does not reach another aggregator's targets.
    const Bytes own = std::max<Bytes>(demand.stripes.count / demand.aggregators, 1);
    demand.window = std::min(demand.window, own * demand.stripes.size);
  }
  demand.slots = static_cast<int>(
      std::clamp<Bytes>(budget / demand.window, 1, deep ? most + 2 : twophase::kSlots));

  terms.storing.depth = deep ? static_cast<int>(most)
                        : facts.nonblocking && demand.span.size() > kNativeFrom ? 1
                                                                                : 0;
  terms.storing.direct = all.direct != 0;
  // Runs that are closer than this cost more to write singly than their holes do to read.
  if (!must_spare_holes(facts) && all.no_sieving == 0)
    terms.storing.fills_holes_below = parallel ? 256 * kKiB : 16 * kKiB;
  return terms;
}

}  // namespace

CollectiveRoute choose(const CollectiveFacts& facts) {
  const Survey& all = facts.survey;
  CollectiveRoute route;
  if (all.failed != 0 || !gains_from_aggregation(facts) || (all.atomic != 0 && facts.inside_mpi))
    return route;
  if (all.forbidden != 0 || all.backwards != 0) {
    route.reasons.add("not two-phase", "a hint forbids it, or a view goes backwards");
    return route;
  }
  // A pending call keeps its view while the MPI's may change, except where set_view waits for it.
  const bool may_delegate = !must_spare_holes(facts) || facts.storage.system == FileSystem::other;
  const char* why = why_not_native(facts, may_delegate);
  if (why == nullptr) {
    route.way = CollectiveRoute::Way::native;
    route.terms = terms_for(facts);
    return route;
  }
  route.reasons.add("not native", why);
  if (!may_delegate || all.misplaced != 0) return route;
  // In a round whose ranks do not interleave, ROMIO has each sieve under a lock.
  if (all.lacks_locks != 0) {
    route.reasons.add("not two-phase", "the MPI may need locks, and the file system has none");
    return route;
  }
  if (!facts.mpi_trusted) {
    route.reasons.add("not two-phase", "one of the MPI's collectives has failed on this file");
    return route;
  }
  route.way = CollectiveRoute::Way::delegate;
  route.one_round = all.atomic != 0;
  // On several clients that are not coherent, it could read them from a stale cache.
  const bool stale = facts.storage.system == FileSystem::other && facts.nodes > 1;
  route.only_without_holes = writes(facts) && all.holes != 0 && all.atomic == 0 &&
                             (facts.nonblocking || all.no_sieving != 0 || stale);
  route.forces_aggregation = writes(facts) && all.holes != 0 && all.atomic == 0 &&
                             all.forced == 0 && facts.nodes > 1 && facts.ranks > 2;
  // Ranks that lie apart all move in each round, and the MPI lets each write its own.
  route.round =
      route.one_round || (lie_apart(facts) && all.forced == 0) ? kNoLimit : -all.minus_mpi_round;
  return route;
}

}  // namespace gpuio
