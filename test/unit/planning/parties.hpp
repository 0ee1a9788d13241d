// What each party to a native collective works out, with no MPI and no data.
#pragma once

#include <functional>

#include "comm/mail.hpp"
#include "unit/planning/decomposition.hpp"

namespace gpuio::planning {

struct Message {
  int from;
  Words words;
};
using Inbox = std::vector<Message>;
using StepVisitor = std::function<void(const twophase::Step&)>;

struct Traffic {
  Bytes layouts = 0;  // Messages of metadata, sent or received once a call.
  Bytes layout_bytes = 0;
  Bytes largest_layout = 0;
  Bytes messages = 0;  // Of data, between nodes.
  Bytes most_in_a_round = 0;
};

// A rank that sends its own bytes, as under a GPU-aware MPI.
Traffic play_member(const twophase::Plan& plan, const twophase::Share& share,
                    const StepVisitor& visit = {});

// The rank that sends for its node otherwise. The inbox is that of outbox_inbox().
Traffic play_outbox(const twophase::Plan& plan, const Inbox& inbox, const StepVisitor& visit = {});

// Hears from each rank, which is the case with the most messages.
Traffic play_aggregator(const twophase::Plan& plan, int aggregator, const Inbox& inbox,
                        const StepVisitor& visit = {});

Inbox outbox_inbox(const Decomposition& array, int leader);
Inbox aggregator_inbox(const Decomposition& array, const twophase::Plan& plan, int aggregator);

// What the aggregators of a write without holes ask of a striped file system.
struct Requests {
  Bytes count = 0;
  Bytes smallest = kNoLimit;
  Bytes largest = 0;
  Bytes unaligned = 0;
  Bytes most_writers_of_a_stripe = 0;
  Bytes most_writers_of_a_target = 0;
};
Requests requests_of(const twophase::Plan& plan, Bytes file_size, Stripes stripes);

}  // namespace gpuio::planning
