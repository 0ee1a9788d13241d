#pragma once

#include "collective/exchange.hpp"
#include "engine/flow.hpp"
#include "memory/source.hpp"

namespace gpuio::twophase {

// A rank's own bytes.
struct Part {
  const Buffer* buffer = nullptr;
  Layout places;                          // In the file.
  Bytes first = 0;                        // The stored offset of the first of them in the buffer.
  const Signature* conversion = nullptr;  // Only for a write.
  Mover::Options mover;
};

// The blocks of this node's aggregators and outbox, by their owners' ranks.
using Blocks = std::map<std::pair<Owner, int>, SharedMemory::Pointer>;

// Moves this rank's own bytes, window by window, between its buffer and the node's shared memory
// or another node.
class Member {
 public:
  Member(const Exchange& exchange, const Part& part, const std::vector<int>& aggregators,
         const Blocks& blocks);

  Flow& flow() { return flow_; }
  void finish() { source_.finish(); }

  // Waits for the copy that the flow has last found running. Returns whether there was one.
  bool wait_for_copy();

 private:
  enum class Way {
    in_place,  // The device copies to or from the owner's slot.
    bounced,   // The CPU does, from or to the bounce buffer.
    message,
    own_message,  // The MPI takes the buffer itself.
  };

  struct Visit {
    Step step;
    Way way = Way::bounced;
    SharedMemory* block = nullptr;
    std::optional<Invitation> invitation;
    Message message;
    bool lost = false;

    const Portion& portion() const { return step.portions.front(); }
    std::byte* shared() const { return block->data() + invitation->offset; }
  };

  Range in_buffer(const Visit& visit) const;
  bool cut(Slot& slot);
  Way way_for(Visit& visit);
  bool start_copy(Slot& slot);
  bool copied(Slot& slot);
  bool start_exchange(Slot& slot);
  bool exchanged(Slot& slot);
  bool invited(Visit& visit);
  bool pass_through_bounce(Visit& visit, const Slot& slot);
  void copy_in_place(const Visit& visit, int mark);

  const Exchange& exchange_;
  const Part& part_;
  const Blocks& blocks_;
  Share share_;
  bool plain_;      // The buffer is one run in one allocation.
  bool sends_own_;  // Messages go from and to the buffer itself.
  std::map<const SharedMemory*, bool> pinned_;
  Schedule schedule_;
  Invitations invitations_;
  std::array<Visit, kOpenWindows> visits_;
  std::optional<int> running_copy_;  // Its mark.
  Source source_;
  StageOf<Member> buffer_{*this, &Member::start_copy, &Member::copied};
  StageOf<Member> windows_{*this, &Member::start_exchange, &Member::exchanged, true};
  Flow flow_;
};

}  // namespace gpuio::twophase
