#pragma once

#include <atomic>
#include <optional>

#include "collective/native/schedule.hpp"

namespace gpuio::native {

// A node's shared memory: a few slots for each of its aggregators, and for its outbox. The owner
// of a slot invites ranks to it and has it back when they have all left. A finished collective
// leaves every invitation and count zero, as new memory has them.
class Board {
 public:
  // Channel 0 is the outbox, and the aggregators' follow.
  static constexpr int kOutbox = 0;

  static Bytes size_for(int neighbours, int channels, Bytes window);
  Board(std::byte* memory, int neighbours, Bytes window);

  struct Slot {
    int channel;
    int index;
  };
  std::byte* data(Slot slot) const;

  // For the owner. The portions lie packed one after another, if the slot is the outbox's.
  void invite(Slot slot, Bytes ticket, const std::vector<Portion>& portions, bool spoilt) const;
  bool all_left(Slot slot) const {
    return header(slot).guests.load(std::memory_order_acquire) == 0;
  }

  // For a guest.
  struct Visit {
    Slot slot;
    Bytes offset;
  };
  std::optional<Visit> invitation(int channel, int neighbour, Bytes ticket) const;
  void leave(Slot slot, int neighbour, bool spoilt) const;

  // Whether a failure has left the slot without all its bytes.
  bool spoilt(Slot slot) const { return header(slot).spoilt.load(std::memory_order_relaxed); }

 private:
  struct alignas(64) Header {
    std::atomic<int> guests;
    std::atomic<bool> spoilt;
  };
  struct Invitation {
    std::atomic<Bytes> ticket;
    Bytes offset;
  };
  static Bytes record_size(int neighbours);
  static Bytes records_size(int neighbours);
  Header& header(Slot slot) const;
  Invitation& invitation_for(Slot slot, int neighbour) const;

  std::byte* memory_;
  int neighbours_;
  Bytes window_;
};

}  // namespace gpuio::native
