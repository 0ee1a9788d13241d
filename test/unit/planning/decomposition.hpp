// A 3D array of doubles in C order, cut into equal cubes, with eight consecutive ranks to a node.
#pragma once

#include <array>
#include <vector>

#include "collective/schedule.hpp"

namespace gpuio::planning {

constexpr int kRanksPerNode = 8;
constexpr Bytes kCell = sizeof(double);

constexpr StorageTraits kPageCache{FileSystem::local, {}};
constexpr StorageTraits lustre(Bytes stripe, Bytes targets) {
  return {FileSystem::lustre, {stripe, targets}};
}

struct Decomposition {
  std::array<int, 3> grid;  // Ranks along each axis, the slowest first.
  Bytes side;               // Of a rank's cube, in cells.
  Automatic direct = Automatic::automatic;

  int ranks() const { return grid[0] * grid[1] * grid[2]; }
  Bytes size() const { return ranks() * side * side * side * kCell; }

  std::vector<int> leaders() const {
    std::vector<int> leaders(ranks());
    for (int rank = 0; rank < ranks(); ++rank) leaders[rank] = rank - rank % kRanksPerNode;
    return leaders;
  }

  twophase::Share share_of(int rank) const {
    const Bytes row = grid[2] * side * kCell;
    const Bytes plane = grid[1] * side * row;
    const Bytes start = side * (rank / grid[2] / grid[1] * plane + rank / grid[2] % grid[1] * row +
                                rank % grid[2] * kCell);
    return {Layout::run(side * kCell).repeated(side, row).repeated(side, plane).shifted(start),
            rank, rank - rank % kRanksPerNode};
  }

  // What its ranks would vote in a write with the default cb_buffer_size.
  Survey survey() const {
    Survey all;
    all.span = {0, all.longest_span = size()};
    all.all_bytes = size();
    all.most_bytes = size() / ranks();
    all.most_runs = side * side;
    all.direct = direct;
    all.first_rank = 0;
    all.last_rank = ranks() - 1;
    all.holes = all.narrow = all.cannot_hold = true;
    all.strategy = Strategy::native;
    all.buffer = 16 * kMiB;
    return all;
  }

  twophase::Plan plan(const Survey& all, StorageTraits storage,
                      Direction direction = Direction::write) const {
    const Topology topology(leaders());
    const CollectiveFacts facts{
        all, storage, direction, GPUIO_BLOCKING, ranks(), static_cast<int>(topology.nodes.size())};
    return {topology, choose(facts).demand};
  }
  twophase::Plan plan(StorageTraits storage) const { return plan(survey(), storage); }
};

}  // namespace gpuio::planning
