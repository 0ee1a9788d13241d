// How the ranks of a node take turns in each other's windows. An aggregator or the outbox owns a
// block of shared memory with a few slots. It invites ranks to a slot, and has it back when they
// have all left.
#pragma once

#include <map>

#include "collective/schedule.hpp"
#include "comm/team.hpp"
#include "support/stage.hpp"

namespace gpuio::twophase {

enum class Owner : Bytes { aggregator, outbox };

// What a collective's mail is about. Leaving has a topic for each kind of owner.
enum Topic : Bytes { kBlockName = 1, kShareForAggregator, kShareForOutbox, kInvitation, kLeaving };

// The owner's side.
class WindowSlots {
 public:
  WindowSlots(const Channel& channel, Owner owner, SharedMemory::Pointer block, Bytes window)
      : channel_(channel), owner_(owner), block_(std::move(block)), window_(window) {}

  std::byte* data(int slot) const { return block_->data() + slot * window_; }

  // In the outbox's slots, the portions lie packed one after another.
  void invite(int slot, Bytes ticket, const std::vector<Portion>& portions, bool lost);
  bool all_left(int slot);
  // Whether a failure has left the slot without all its bytes.
  bool lost(int slot) const { return slots_.at(slot).lost; }

 private:
  struct State {
    std::size_t guests = 0;
    bool lost = false;
  };

  const Channel& channel_;
  Owner owner_;
  SharedMemory::Pointer block_;
  Bytes window_;
  std::array<State, Slot::kMost> slots_;
};

struct Invitation {
  int from = 0;
  Owner owner = Owner::aggregator;
  int slot = 0;
  Bytes offset = 0;  // In the owner's block: of the window, or in the outbox's of the portion.
  bool lost = false;
};

// A guest's side.
class Invitations {
 public:
  explicit Invitations(const Channel& channel) : channel_(channel) {}

  std::optional<Invitation> take(Bytes ticket);
  void leave(const Invitation& invitation, bool lost) const;

 private:
  const Channel& channel_;
  std::map<Bytes, Invitation> received_;
};

}  // namespace gpuio::twophase
