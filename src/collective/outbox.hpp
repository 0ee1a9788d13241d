#pragma once

#include "collective/exchange.hpp"
#include "engine/flow.hpp"

namespace gpuio::twophase {

// The role of a node's first rank when the MPI cannot take device pointers. The node's pieces of
// another node's window meet in shared memory, and travel as one message.
class Outbox {
 public:
  // `shares` are the node's, by rank.
  Outbox(const Exchange& exchange, const std::vector<Share>& shares, SharedMemory::Pointer block);

  Flow& flow() { return flow_; }

 private:
  struct Batch {
    Bytes ticket = 0;
    int peer = 0;
    std::vector<Portion> portions;
    Message message{};
  };

  bool cut(Slot& slot);
  bool invite(Slot& slot);
  bool all_left(Slot& slot) { return slots_of_node_.all_left(slot.index); }
  bool post(Slot& slot);
  bool arrived(Slot& slot) { return open_.at(slot.index).message.arrived(exchange_); }

  const Exchange& exchange_;
  WindowSlots slots_of_node_;
  Schedule schedule_;
  Step step_;
  std::vector<std::vector<Portion>> waiting_;  // Of that step, the last first.
  std::array<Batch, kOpenWindows> open_;
  StageOf<Outbox> node_{*this, &Outbox::invite, &Outbox::all_left};
  StageOf<Outbox> network_{*this, &Outbox::post, &Outbox::arrived};
  Flow flow_;
};

}  // namespace gpuio::twophase
