#include "engine/transfer.h"

#include <algorithm>
#include <cstring>

namespace softgpu {
namespace {

void copy_row(const Transfer& copy, Address to, Address from) {
  for (size_t done = 0; done < copy.shape.width;) {
    size_t length = copy.shape.width - done;
    std::byte* target = copy.to.translate(to + done, length);
    const std::byte* source = copy.from.translate(from + done, length);
    std::memmove(target, source, length);
    done += length;
  }
}

void fill_row(const Transfer& fill, Address to) {
  const size_t period = fill.pattern.size();
  for (size_t done = 0; done < fill.shape.width;) {
    size_t length = fill.shape.width - done;
    std::byte* target = fill.to.translate(to + done, length);
    if (period == 1) {
      std::memset(target, std::to_integer<int>(fill.pattern[0]), length);
    } else {
      size_t filled = std::min(period, length);
      for (size_t i = 0; i < filled; ++i) target[i] = fill.pattern[(done + i) % period];
      for (; filled < length; filled *= 2) {
        std::memcpy(target + filled, target, std::min(filled, length - filled));
      }
    }
    done += length;
  }
}

}  // namespace

std::optional<size_t> Place::span(const Shape& shape) const {
  size_t rows = 0;
  size_t slices = 0;
  size_t total = 0;
  Address end = 0;
  if (__builtin_mul_overflow(shape.height - 1, pitch, &rows) ||
      __builtin_mul_overflow(shape.depth - 1, slice_pitch, &slices) ||
      __builtin_add_overflow(rows, slices, &total) ||
      __builtin_add_overflow(total, shape.width, &total) ||
      __builtin_add_overflow(address, total, &end)) {
    return std::nullopt;
  }
  return total;
}

Side::Side(Place place, const std::vector<Region*>& regions)
    : place_(place), on_device_(!regions.front()->on_host()) {
  pieces_.reserve(regions.size());
  for (const Region* region : regions) {
    pieces_.push_back({region->begin, region->end(), region->bytes});
  }
}

std::byte* Side::translate(Address address, size_t& length) const {
  if (pageable()) return pointer_to<std::byte*>(address);
  const Piece& piece = *std::partition_point(
      pieces_.begin(), pieces_.end() - 1, [&](const Piece& each) { return each.end <= address; });
  length = std::min(length, piece.end - address);
  return piece.bytes.get() + (address - piece.begin);
}

void Transfer::take_snapshot() {
  const auto buffer = std::make_shared<std::vector<std::byte>>(shape.bytes());
  snapshot = Bytes(buffer, buffer->data());
  const Side packed(Place{address_of(snapshot.get()), shape.width, shape.width * shape.height});
  Transfer{shape, packed, from}.run();
  from = packed;
}

void Transfer::run() const {
  for (size_t z = 0; z < shape.depth; ++z) {
    for (size_t y = 0; y < shape.height; ++y) {
      if (is_copy()) {
        copy_row(*this, to.place().row(y, z), from.place().row(y, z));
      } else {
        fill_row(*this, to.place().row(y, z));
      }
    }
  }
}

}  // namespace softgpu
