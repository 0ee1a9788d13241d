#pragma once

#include <mpi.h>

#include "collective/window_slots.hpp"
#include "support/failure.hpp"

namespace gpuio::twophase {

// What the roles of one rank in one collective have in common. A rank has up to three, each a Flow.
// None ever blocks on another rank, so one thread serves them all.
struct Exchange {
  Channel& channel;
  int tag;
  Direction direction;
  Plan plan;
  int leader;      // Of this rank's node.
  bool gpu_aware;  // Ranks send to other nodes themselves, and not through their node's outbox.

  // The first here. After it, the roles take part in every window but move no bytes.
  std::optional<Failure>& failure;

  bool writing() const { return direction == Direction::write; }
};

// The bytes of one batch between two nodes. An empty one stands for bytes that a failure has lost.
// Both ends post the messages of a pair of ranks in the order of their schedules.
class Message {
 public:
  void send(const Exchange& exchange, int peer, const std::byte* data, Bytes size, bool lost);
  void receive(const Exchange& exchange, int peer, std::byte* data, Bytes size);

  bool arrived(const Exchange& exchange);
  bool lost() const { return lost_; }

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
  int expected_ = 0;  // Zero for a send.
  bool lost_ = false;
};

}  // namespace gpuio::twophase
