#include "source/source.hpp"

#include <algorithm>

#include "layout/external32.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

static_assert(Slot::kMost <= Mover::kMarks);

Pool::Lease bounce_buffer(const Buffer& buffer, const Source::Options& options) {
  const bool unused = options.in_place && options.conversion == nullptr &&
                      buffer.device() == nullptr && buffer.layout().contiguous();
  if (unused) return nullptr;
  return immortal<Pool>().take(buffer.device(), options.slots * options.slot_size,
                               options.mover.max_pinned);
}

Mover::Options for_block(Mover::Options options, const Pool::Lease& block) {
  options.pinned = block && block->pinned;
  return options;
}

}  // namespace

Source::Source(const Buffer& buffer, Direction direction, const Options& options)
    : buffer_(buffer),
      writes_(direction == Direction::write),
      options_(options),
      block_(bounce_buffer(buffer, options)),
      mover_(buffer, direction, for_block(options.mover, block_)) {}

bool Source::lies_in_place(Range packed) const {
  if (!options_.in_place || options_.conversion != nullptr) return false;
  return buffer_.device() == nullptr && buffer_.layout().contiguous() && !packed.empty();
}

void Source::assign(Slot& slot, const Chunk& chunk) {
  const Use& use = uses_.at(slot.index) = {chunk, false, lies_in_place(chunk.packed())};
  slot.range = {chunk.from.stored, chunk.to.stored};
  if (use.in_place) {
    slot.data = pointer_to(buffer_.base() + buffer_.layout().offset_of(chunk.from.packed));
  } else if (block_) {
    // Decoding may widen the bytes, so a read puts them at the end of the chunk's room.
    slot.data = room(slot.index) + (writes_ ? 0 : chunk.packed().size() - chunk.stored());
  }
}

bool Source::start(Slot& slot) {
  Use& use = uses_.at(slot.index);
  const Signature* conversion = options_.conversion;
  if (const Bytes end = use.chunk.from.stored + slot.moved;
      !writes_ && end < std::min(use.chunk.to.stored, valid_.stored)) {
    valid_ = conversion != nullptr ? conversion->floor(&Point::stored, end) : Point{end, end};
  }
  const Range packed{use.chunk.from.packed, std::min(use.chunk.to.packed, valid_.packed)};
  if (use.in_place || packed.empty()) return true;
  if (!writes_ && conversion != nullptr) {
    const Timed timed(Phase::pack);
    decode_external32(*conversion, packed, slot.data, room(slot.index));
  }
  mover_.start(packed, room(slot.index));
  mover_.set(slot.index);
  return use.copying = true;
}

bool Source::done(Slot& slot) {
  const Use& use = uses_.at(slot.index);
  if (use.copying && !mover_.reached(slot.index)) return false;
  if (writes_ && options_.conversion != nullptr) {
    const Timed timed(Phase::pack);
    encode_external32(*options_.conversion, use.chunk.packed(), room(slot.index), room(slot.index));
  }
  return true;
}

void Source::wait(const Slot& slot) {
  mover_.wait(slot.index);
  uses_.at(slot.index).copying = false;
}

}  // namespace gpuio
