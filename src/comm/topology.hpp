#pragma once

#include <algorithm>
#include <vector>

namespace gpuio {

// Which ranks share a node's memory.
struct Topology {
  // `leaders` gives, for each rank, the lowest rank on its node.
  explicit Topology(const std::vector<int>& leaders) : node_of(leaders.size()) {
    for (int rank = 0; rank < ranks(); ++rank) {
      if (leaders[rank] == rank) nodes.emplace_back();
      node_of[rank] =
          leaders[rank] == rank ? static_cast<int>(nodes.size()) - 1 : node_of[leaders[rank]];
      nodes[node_of[rank]].push_back(rank);
    }
  }

  int ranks() const { return static_cast<int>(node_of.size()); }
  const std::vector<int>& neighbours_of(int rank) const { return nodes[node_of[rank]]; }
  int leader_of(int rank) const { return neighbours_of(rank).front(); }

  std::vector<int> node_of;
  std::vector<std::vector<int>> nodes;  // The ranks of each.
};

// A rank's place in the tree that votes go up and down. A node's ranks are below its first, and
// each rank has few enough children to serve them at once.
struct Tree {
  static constexpr std::size_t kFanOut = 8;

  Tree() = default;
  Tree(const Topology& topology, int rank) {
    const std::vector<int>& node = topology.neighbours_of(rank);
    const auto join = [&](std::size_t place, std::size_t size, auto rank_at) {
      if (place > 0) parent = rank_at((place - 1) / kFanOut);
      for (auto child = place * kFanOut + 1; child < size && child <= (place + 1) * kFanOut;
           ++child)
        children.push_back(rank_at(child));
    };
    if (rank == node.front()) {
      join(topology.node_of[rank], topology.nodes.size(),
           [&](std::size_t place) { return topology.nodes[place].front(); });
    }
    join(std::find(node.begin(), node.end(), rank) - node.begin(), node.size(),
         [&](std::size_t place) { return node[place]; });
  }

  int parent = -1;  // The first rank has none.
  std::vector<int> children;
};

}  // namespace gpuio
