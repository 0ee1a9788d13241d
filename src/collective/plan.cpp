#include "collective/plan.hpp"

#include <algorithm>

namespace gpuio::twophase {
namespace {

// Spreads the aggregators over the nodes, in the order of the ranks. Within a node they lie far
// apart and are even and odd in turn, which reaches each socket whether ranks are bound in blocks
// or in turn.
std::vector<Plan::Aggregator> place(const Topology& topology, int count) {
  const auto nodes = static_cast<Bytes>(topology.nodes.size());
  const Bytes used = std::min<Bytes>(count, nodes);
  const auto node = [&](Bytes i) -> auto& { return topology.nodes[i * nodes / used]; };
  std::vector<std::size_t> counts(used);
  for (Bytes i = 0, left = count; left > 0; i = (i + 1) % used) {
    if (counts[i] < node(i).size()) ++counts[i], --left;
  }
  std::vector<Plan::Aggregator> placed;
  placed.reserve(count);
  for (Bytes i = 0; i < used; ++i) {
    const std::size_t step = node(i).size() / counts[i];
    for (std::size_t turn = 0; turn < counts[i]; ++turn)
      placed.push_back({node(i)[turn * step + (step % 2 == 0 ? turn % 2 : 0)], node(i).front()});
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
    : aggregators(place(topology, demand.aggregators)), slots(demand.slots) {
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
