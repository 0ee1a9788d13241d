#include "collective/plan.hpp"

#include <algorithm>

namespace gpuio::twophase {
namespace {

// With a multiple or a divisor of the targets, no two aggregators share one by accident.
int count_aggregators(const Topology& topology, const Demand& demand) {
  Bytes count = std::clamp<Bytes>(demand.aggregators, 1, topology.ranks());
  const Bytes targets = demand.stripes.count;
  if (targets > 0 && count > targets) count = round_down(count, targets);
  while (targets > count && targets % count != 0) --count;
  return static_cast<int>(count);
}

// Spreads the aggregators over the nodes, then takes a second rank of each node, and so on.
std::vector<Plan::Aggregator> place(const Topology& topology, int count) {
  std::vector<Plan::Aggregator> placed;
  placed.reserve(count);
  const auto nodes = static_cast<Bytes>(topology.nodes.size());
  const Bytes used = std::min<Bytes>(count, nodes);
  for (std::size_t turn = 0; static_cast<int>(placed.size()) < count; ++turn) {
    for (Bytes i = 0; i < used && static_cast<int>(placed.size()) < count; ++i) {
      const std::vector<int>& ranks = topology.nodes[i * nodes / used];
      if (turn < ranks.size()) placed.push_back({ranks[turn], ranks.front()});
    }
  }
  return placed;
}

}  // namespace

Range Domains::window_of(int aggregator, Bytes round) const {
  const Bytes windows = divide_up(domain, window);
  const Bytes start = origin + (round / windows * aggregators + aggregator) * domain;
  const Bytes inside = round % windows * window;
  return {start + inside, start + std::min(inside + window, domain)};
}

Bytes Domains::round_reaching(int aggregator, Bytes offset) const {
  const Bytes windows = divide_up(domain, window);
  const Bytes index = (offset - origin) / domain;
  const Bytes turn = index / aggregators;
  const Bytes owner = index % aggregators;
  if (owner != aggregator) return (owner < aggregator ? turn : turn + 1) * windows;
  return turn * windows + (offset - origin) % domain / window;
}

Plan::Plan(const Topology& topology, const Demand& demand)
    : aggregators(place(topology, count_aggregators(topology, demand))), slots(demand.slots) {
  const auto [stripe, targets] = demand.stripes;
  domains.aggregators = static_cast<int>(aggregators.size());
  domains.window = demand.window;
  if (targets > 0 && domains.aggregators > 1) {
    // Each aggregator keeps to its own targets, and takes neighbouring ones for larger requests.
    domains.domain = stripe * std::max<Bytes>(targets / domains.aggregators, 1);
    domains.origin = round_down(demand.span.begin, domains.domain * domains.aggregators);
    domains.window = std::min(domains.window, domains.domain);
    return;
  }
  const Bytes unit = stripe > 0 ? stripe : std::min(demand.window, kPage);
  domains.origin = round_down(demand.span.begin, stripe > 0 ? stripe : demand.window);
  domains.domain = round_up(divide_up(demand.span.end - domains.origin, domains.aggregators), unit);
}

}  // namespace gpuio::twophase
