// A 3D array of doubles in C order, cut into equal cubes, with eight consecutive ranks to a node.
#pragma once

#include <array>
#include <vector>

#include "collective/native/schedule.hpp"

namespace gpuio::planning {

constexpr int kRanksPerNode = 8;
constexpr Bytes kCell = sizeof(double);

struct Decomposition {
  std::array<int, 3> grid;  // Ranks along each axis, the slowest first.
  Bytes side;               // Of a rank's cube, in cells.

  int ranks() const { return grid[0] * grid[1] * grid[2]; }
  Bytes size() const { return ranks() * side * side * side * kCell; }

  std::vector<int> leaders() const {
    std::vector<int> leaders(ranks());
    for (int rank = 0; rank < ranks(); ++rank) leaders[rank] = rank - rank % kRanksPerNode;
    return leaders;
  }

  native::Share share_of(int rank) const {
    const Bytes row = grid[2] * side * kCell;
    const Bytes plane = grid[1] * side * row;
    const Bytes start = side * (rank / grid[2] / grid[1] * plane + rank / grid[2] % grid[1] * row +
                                rank % grid[2] * kCell);
    return {Layout::run(side * kCell).repeated(side, row).repeated(side, plane).shifted(start),
            rank, rank - rank % kRanksPerNode, rank % kRanksPerNode};
  }

  // A write with the default cb_buffer_size.
  native::Demand demand(Bytes striping_unit = 0, Bytes striping_factor = 0) const {
    native::Demand demand;
    demand.span = {0, size()};
    demand.cb_buffer_size = 16 * kMiB;
    demand.striping_unit = striping_unit;
    demand.striping_factor = striping_factor;
    return demand;
  }
};

}  // namespace gpuio::planning
