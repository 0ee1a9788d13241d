#pragma once

#include <optional>

#include "layout/walk.hpp"
#include "storage/descriptor.hpp"
#include "storage/storage.hpp"

namespace gpuio {

// A view over our own descriptor, one system call a run. It never rewrites a hole.
class DescriptorStorage final : public Storage {
 public:
  // `places` says where in the file each byte of the view lies.
  DescriptorStorage(Descriptor& file, Layout places, bool atomic)
      : file_(file), places_(std::move(places)), atomic_(atomic) {}

  Bytes transfer(Direction direction, Bytes offset, std::byte* data, Bytes size) override {
    const Range packed{offset, offset + size};
    // Another rank's data sieving would put stale bytes back over ours.
    std::optional<Descriptor::Lock> lock;
    if (atomic_ || (direction == Direction::write && !places_.contiguous())) {
      lock.emplace(file_, direction, bounds_of(places_, packed));
    }
    Bytes done = 0;
    for_each_piece(places_, packed, [&](const Piece& piece) {
      if (done == piece.packed)
        done += file_.transfer(direction, piece.at, data + done, piece.width);
    });
    return done;
  }

 private:
  Descriptor& file_;
  Layout places_;
  bool atomic_;
};

}  // namespace gpuio
