#pragma once

#include "layout/signature.hpp"
#include "memory/mover.hpp"
#include "support/stage.hpp"

namespace gpuio {

// A part of a buffer. Points count from its start.
struct Chunk {
  Point from;
  Point to;

  // In the native representation.
  static Chunk of(Range range) { return {{range.begin, range.begin}, {range.end, range.end}}; }

  Range packed() const { return {from.packed, to.packed}; }
  Bytes stored() const { return to.stored - from.stored; }
};

// The application's side of a Flow: gathers and converts its bytes into a bounce buffer for a
// write, and scatters them from it for a read.
class Source final : public Stage {
 public:
  struct Options {
    int slots = 1;
    Bytes slot_size = 0;
    const Signature* conversion = nullptr;  // Null in the native representation.
    // Whether the store may use a chunk that is one run of memory that the CPU addresses, where it
    // is.
    bool in_place = false;
    Mover::Options mover;  // Its `pinned` is set here.
    Bytes first = 0;       // The packed offset at which the buffer starts, if it is only a part.
  };

  Source(const Buffer& buffer, Direction direction, const Options& options);

  // For a Flow's cut. The chunk has at most `slot_size` packed bytes.
  void assign(Slot& slot, const Chunk& chunk);

  // A read delivers nothing beyond this point. A short slot moves it back.
  void stop_at(Point valid) { valid_ = valid; }
  Point valid() const { return valid_; }

  bool start(Slot& slot) override;
  bool done(Slot& slot) override;
  void wait(const Slot& slot) override;

  // After the last chunk. Without this call the device's queues are destroyed, not kept.
  void finish() { mover_.finish(); }

  // For copies that go to other memory than the slots. They may use the mark of a slot's index.
  Mover& mover() { return mover_; }

 private:
  std::byte* room(int index) const { return block_->data() + index * options_.slot_size; }

  struct Use {
    Chunk chunk;
    bool copying = false;
    bool in_place = false;
    bool converted = false;  // By the kernel.
  };

  const Buffer& buffer_;
  bool writes_;
  Options options_;
  bool in_place_;
  std::optional<kernel::Conversion> on_device_;  // If the kernel knows the conversion.
  Point valid_{kNoLimit, kNoLimit};
  std::array<Use, Slot::kMost> uses_;
  Pool::Lease block_;
  Mover mover_;  // Destroyed first: it waits until the device has left the block.
};

}  // namespace gpuio
