// Who aggregates what. Pure functions of values that all ranks have agreed on.
#pragma once

#include <vector>

#include "layout/layout.hpp"

namespace gpuio::native {

// The windows that an aggregator, or a node's outbox, has open at a time.
constexpr int kSlots = 3;

struct Topology {
  // `leaders` gives, for each rank, the lowest rank on its node.
  explicit Topology(const std::vector<int>& leaders);

  std::vector<std::vector<int>> nodes;  // The ranks of each.
  int ranks = 0;
};

struct Demand {
  Direction direction = Direction::write;
  Range span;  // Of all ranks' bytes in the file.
  Bytes cb_buffer_size = 0;
  Bytes cb_nodes = 0;  // Zero leaves it to the plan, like the two that follow.
  Bytes striping_unit = 0;
  Bytes striping_factor = 0;
};

// Cuts the file into domains, which are dealt to the aggregators in turn, and those into windows.
// An aggregator takes one of its windows a round.
struct Domains {
  int aggregators = 1;
  Bytes origin = 0;
  Bytes domain = 1;
  Bytes window = 1;

  Range window_of(int aggregator, Bytes round) const;

  // The aggregator's first round whose window ends beyond this offset.
  Bytes round_reaching(int aggregator, Bytes offset) const;
};

struct Plan {
  Plan(const Topology& topology, const Demand& demand);

  struct Seat {
    int rank;
    int leader;   // Of its node.
    int channel;  // Its number among the node's aggregators.
  };
  std::vector<Seat> seats;
  int channels = 0;  // The most aggregators on one node.
  Domains domains;
};

}  // namespace gpuio::native
