// Who aggregates what. Pure functions of values that all ranks have agreed on.
#pragma once

#include <vector>

#include "comm/topology.hpp"
#include "policy/collective_route.hpp"

namespace gpuio::twophase {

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

  struct Aggregator {
    int rank;
    int leader;  // Of its node.
  };
  std::vector<Aggregator> aggregators;
  Domains domains;
  int slots;
};

}  // namespace gpuio::twophase
