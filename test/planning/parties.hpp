// What each party to a native collective works out, with no MPI and no data.
#pragma once

#include <functional>

#include "planning/decomposition.hpp"

namespace gpuio::planning {

using Words = std::vector<Bytes>;
using StepVisitor = std::function<void(const native::Step&)>;

struct Traffic {
  Bytes layouts = 0;  // Messages of metadata, sent or received once a call.
  Bytes layout_bytes = 0;
  Bytes largest_layout = 0;
  Bytes messages = 0;  // Of data, between nodes.
  Bytes most_in_a_round = 0;
};

// A rank that sends its own bytes, as under a GPU-aware MPI.
Traffic play_member(const native::Plan& plan, const native::Share& share,
                    const StepVisitor& visit = {});

// The rank that sends for its node otherwise. The inbox is that of outbox_inbox().
Traffic play_outbox(const native::Plan& plan, const std::vector<Words>& inbox,
                    const StepVisitor& visit = {});

// Hears from each rank, which is the case with the most messages.
Traffic play_aggregator(const native::Plan& plan, int aggregator, const std::vector<Words>& inbox,
                        const StepVisitor& visit = {});

std::vector<Words> outbox_inbox(const Decomposition& array, int leader);
std::vector<Words> aggregator_inbox(const Decomposition& array, const native::Plan& plan,
                                    int aggregator);

}  // namespace gpuio::planning
