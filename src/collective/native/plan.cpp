#include "collective/native/plan.hpp"

#include <algorithm>

namespace gpuio::native {
namespace {

// On one node a window should stay in the CPU's cache. Across a network, latency counts more.
constexpr Bytes kLocalWindow = kMiB;
constexpr Bytes kLargestWindow = 4 * kMiB;
constexpr Bytes kMostSharedBytes = 32 * kMiB;
// A page cache takes any number of readers, but one writer to a file at a time. A second writer
// prepares its window meanwhile.
constexpr Bytes kReadersPerNode = 4;
constexpr Bytes kWritersPerNode = 2;

int count_aggregators(const Topology& topology, const Demand& demand) {
  const auto nodes = static_cast<Bytes>(topology.nodes.size());
  const Bytes usual =
      nodes * (demand.direction == Direction::read ? kReadersPerNode : kWritersPerNode);
  Bytes count = std::min<Bytes>(demand.cb_nodes > 0 ? demand.cb_nodes : usual, topology.ranks);
  // With a multiple or a divisor of the servers, no two aggregators share one by accident.
  const Bytes servers = demand.striping_unit > 0 ? demand.striping_factor : 0;
  if (servers > 0 && count > servers) count = round_down(count, servers);
  while (servers > count && servers % count != 0) --count;
  return static_cast<int>(count);
}

// Spreads the aggregators over the nodes, then takes a second rank of each node, and so on.
std::vector<Plan::Seat> seat(const Topology& topology, int count) {
  std::vector<Plan::Seat> seats;
  seats.reserve(count);
  const auto nodes = static_cast<Bytes>(topology.nodes.size());
  const Bytes used = std::min<Bytes>(count, nodes);
  for (int channel = 0; static_cast<int>(seats.size()) < count; ++channel) {
    for (Bytes i = 0; i < used && static_cast<int>(seats.size()) < count; ++i) {
      const std::vector<int>& ranks = topology.nodes[i * nodes / used];
      if (channel < static_cast<int>(ranks.size()))
        seats.push_back({ranks[channel], ranks.front(), channel});
    }
  }
  return seats;
}

}  // namespace

Topology::Topology(const std::vector<int>& leaders) : ranks(static_cast<int>(leaders.size())) {
  std::vector<int> node_of(leaders.size());
  for (int rank = 0; rank < ranks; ++rank) {
    if (leaders[rank] == rank) {
      node_of[rank] = static_cast<int>(nodes.size());
      nodes.emplace_back();
    }
    nodes[node_of[leaders[rank]]].push_back(rank);
  }
}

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
    : seats(seat(topology, count_aggregators(topology, demand))),
      channels(seats.back().channel + 1) {
  const Bytes stripe = demand.striping_unit;
  const bool one_node = topology.nodes.size() == 1;
  Bytes window = std::min({one_node && stripe == 0 ? kLocalWindow : kLargestWindow,
                           kMostSharedBytes / (kSlots * (channels + 1)),
                           std::max<Bytes>(demand.cb_buffer_size / kSlots, 1)});
  if (window > kPage) window = round_down(window, kPage);

  domains.aggregators = static_cast<int>(seats.size());
  if (stripe > 0 && demand.striping_factor > 0) {
    // Stripe by stripe, so that each aggregator keeps to its own servers.
    domains.origin = round_down(demand.span.begin, stripe * domains.aggregators);
    domains.domain = stripe;
    domains.window = std::min(window, stripe);
    return;
  }
  domains.window = stripe > 0 && stripe <= window ? round_down(window, stripe) : window;
  const Bytes unit = stripe > 0 ? stripe : std::min(window, kPage);
  domains.origin = round_down(demand.span.begin, stripe > 0 ? stripe : window);
  domains.domain = round_up(divide_up(demand.span.end - domains.origin, domains.aggregators), unit);
}

}  // namespace gpuio::native
