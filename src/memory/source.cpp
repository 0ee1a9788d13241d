#include "memory/source.hpp"

#include <algorithm>

#include "layout/representation.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

static_assert(Slot::kMost <= Mover::kMarks);

bool lies_in_place(const Buffer& buffer, const Source::Options& options) {
  return options.in_place && options.conversion == nullptr && buffer.layout().contiguous() &&
         (buffer.device() == nullptr || buffer.shared_with_cpu());
}

std::optional<kernel::Conversion> for_kernel(const Signature* signature) {
  const auto scalar = signature != nullptr ? signature->only_scalar() : std::nullopt;
  if (!scalar || scalar->packed == 1 || scalar->packed > 8) return std::nullopt;
  const bool narrowed = scalar->kind == Scalar::Kind::double_as_float;
  const bool swapped = scalar->order == ByteOrder::big_endian;
  if (!narrowed && !(swapped && scalar->kind == Scalar::Kind::same_size)) return std::nullopt;
  return kernel::Conversion{(narrowed ? kernel::kNarrowed : kernel::kUnchanged) |
                                (swapped ? kernel::kSwapped : kernel::kUnchanged),
                            static_cast<unsigned>(scalar->packed)};
}

Pool::Lease bounce_buffer(const Buffer& buffer, const Source::Options& options) {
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
      in_place_(lies_in_place(buffer, options)),
      on_device_(for_kernel(options.conversion)),
      block_(in_place_ ? nullptr : bounce_buffer(buffer, options)),
      mover_(buffer, direction, for_block(options.mover, block_)) {
  // No copy orders the CPU after the application's work.
  if (in_place_ && options.mover.sync != Sync::none) mover_.wait_for_application();
}

void Source::assign(Slot& slot, const Chunk& chunk) {
  const Use& use = uses_.at(slot.index) = {chunk, false, in_place_ && !chunk.packed().empty()};
  slot.range = {chunk.from.stored, chunk.to.stored};
  if (use.in_place) {
    slot.data =
        pointer_to(buffer_.base() + buffer_.layout().offset_of(chunk.from.packed - options_.first));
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
  const Range in_buffer{packed.begin - options_.first, packed.end - options_.first};
  use.converted = on_device_ && mover_.start_converted(
                                    in_buffer, writes_ ? room(slot.index) : slot.data, *on_device_);
  if (!writes_ && conversion != nullptr && !use.converted) {
    const Timed timed(Phase::pack);
    decode(*conversion, packed, slot.data, room(slot.index));
  }
  if (!use.converted) mover_.start(in_buffer, room(slot.index));
  mover_.set(slot.index);
  return use.copying = true;
}

bool Source::done(Slot& slot) {
  const Use& use = uses_.at(slot.index);
  if (use.copying && !mover_.reached(slot.index)) return false;
  if (writes_ && options_.conversion != nullptr && !use.converted) {
    const Timed timed(Phase::pack);
    encode(*options_.conversion, use.chunk.packed(), room(slot.index), room(slot.index));
  }
  return true;
}

void Source::wait(const Slot& slot) {
  mover_.wait(slot.index);
  uses_.at(slot.index).copying = false;
}

}  // namespace gpuio
