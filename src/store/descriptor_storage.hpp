#pragma once

#include <vector>

#include "layout/walk.hpp"
#include "store/descriptor.hpp"
#include "store/storage.hpp"

namespace gpuio {

// A view over our own descriptor. It never rewrites a hole, so a write is one system call a run.
class DescriptorStorage final : public Storage {
 public:
  // Data sieving in the MPI would put stale bytes back over an unlocked write.
  enum class Locking { strided_writes, writes, everything };

  // `places` says where in the file each byte of the view lies.
  DescriptorStorage(Descriptor& file, Layout places, Locking locking)
      : file_(file), places_(std::move(places)), locking_(locking) {}

  Bytes transfer(Direction direction, Bytes offset, std::byte* data, Bytes size) override;

 private:
  Bytes read_close_pieces(const std::vector<Piece>& pieces, std::byte* data);
  Bytes read_strided(Range packed, std::byte* data);

  Descriptor& file_;
  Layout places_;
  Locking locking_;
  std::vector<std::byte> sieve_;
};

}  // namespace gpuio
