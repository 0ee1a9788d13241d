#pragma once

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

}  // namespace gpuio
