// A copy or fill of a box of bytes, with its addresses already translated.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/memory.h"

namespace softgpu {

struct Shape {
  size_t width = 0;
  size_t height = 1;
  size_t depth = 1;

  size_t rows() const { return height * depth; }
  size_t bytes() const { return width * rows(); }
  bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

struct Place {
  Address address = 0;
  size_t pitch = 0;
  size_t slice_pitch = 0;

  Address row(size_t y, size_t z) const { return address + y * pitch + z * slice_pitch; }
  // From the first byte to the last, or nothing if that leaves the address space.
  std::optional<size_t> span(const Shape& shape) const;
};

// One end of a transfer.
class Side {
 public:
  Side() = default;
  // Pageable host memory.
  explicit Side(Place place) : place_(place) {}
  Side(Place place, const std::vector<Region*>& regions);

  const Place& place() const { return place_; }
  bool pageable() const { return pieces_.empty(); }
  bool on_device() const { return on_device_; }
  // Where the bytes of an address are. Shortens `length` to what is contiguous there.
  std::byte* translate(Address address, size_t& length) const;

 private:
  struct Piece {
    Address begin;
    Address end;
    Bytes bytes;
  };

  Place place_;
  std::vector<Piece> pieces_;
  bool on_device_ = false;
};

struct Transfer {
  Shape shape;
  Side to;
  Side from{};
  std::vector<std::byte> pattern{};  // Not empty in a fill, which has no source.
  Bytes snapshot{};

  bool is_copy() const { return pattern.empty(); }
  // Reads the source now, so that the caller may reuse it.
  void take_snapshot();
  void run() const;
};

}  // namespace softgpu
