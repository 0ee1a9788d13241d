#include "frontend/hdf5/boxes.hpp"

#include <algorithm>

namespace gpuio::hdf5 {
namespace {

class Flattener {
 public:
  Flattener(const Selection& selection, size_t element_size)
      : selection_(selection), rank_(selection.rank()), element_(element_size), pitch_(rank_) {
    hsize_t pitch = element_;
    for (size_t d = rank_; d-- > 0;) {
      pitch_[d] = pitch;
      origin_ += static_cast<hsize_t>(selection.shift[d]) * pitch;
      if (__builtin_mul_overflow(pitch, selection.extent[d], &pitch) || pitch > INT64_MAX)
        throw std::runtime_error("the memory dataspace is larger than any buffer");
    }
  }

  std::vector<gpuio_box> flatten() {
    if (selection_.kind == Selection::Kind::regular) add_regular();
    if (selection_.kind == Selection::Kind::irregular) add_irregular();
    if (selection_.kind == Selection::Kind::points) add_points();
    return std::move(boxes_);
  }

 private:
  // A block is its lowest corner followed by its highest.
  using Blocks = std::vector<const hsize_t*>;

  void add_regular() {
    wrapper::Loops loops(element_);
    hsize_t offset = 0;
    for (size_t d = rank_; d-- > 0;) {
      const wrapper::Hyperslab1D& axis = selection_.axes[d];
      offset += axis.start * pitch_[d];
      loops.enclose(axis.block, static_cast<int64_t>(pitch_[d]));
      loops.enclose(axis.count, static_cast<int64_t>(axis.stride * pitch_[d]));
    }
    boxes_ = loops.boxes(static_cast<int64_t>(offset));
  }

  void add_irregular() {
    const Library& h5 = selection_.h5;
    const Id space = selection_.unshifted();
    const hsize_t count = checked(h5.H5Sget_select_hyper_nblocks(space), "blocks");
    Coordinates corners(count * 2 * rank_);
    checked(h5.H5Sget_select_hyper_blocklist(space, 0, count, corners.data()), "blocks");
    Blocks blocks;
    for (hsize_t i = 0; i < count; ++i) blocks.push_back(&corners[i * 2 * rank_]);
    std::sort(blocks.begin(), blocks.end(), [&](const hsize_t* a, const hsize_t* b) {
      return std::lexicographical_compare(a, a + rank_, b, b + rank_);
    });
    add_blocks(blocks.begin(), blocks.end(), 0, origin_);
  }

  // HDF5 goes row by row, not block by block. Its blocks are the leaves of a tree of ranges, so
  // those that agree in the dimensions before `d` have equal or disjoint ranges in it.
  void add_blocks(Blocks::iterator first, Blocks::iterator end, size_t d, hsize_t offset) {
    while (first != end) {
      const hsize_t low = (*first)[d];
      const hsize_t high = (*first)[rank_ + d];
      const auto next = std::find_if(first, end, [&](const hsize_t* block) {
        return block[d] != low || block[rank_ + d] != high;
      });
      if (next != end && (*next)[d] <= high)
        throw std::runtime_error("HDF5 lists the blocks of a selection in an unknown way");
      if (d + 1 == rank_) {
        boxes_.push_back(wrapper::run(offset + low * element_, (high - low + 1) * element_));
      } else {
        for (hsize_t x = low; x <= high; ++x)
          add_blocks(first, next, d + 1, offset + x * pitch_[d]);
      }
      first = next;
    }
  }

  void add_points() {
    const Coordinates list = selection_.points(0, selection_.elements);
    for (size_t at = 0; at < list.size(); at += rank_) {
      hsize_t offset = 0;
      for (size_t d = 0; d < rank_; ++d) offset += list[at + d] * pitch_[d];
      boxes_.push_back(wrapper::run(offset, element_));
    }
  }

  const Selection& selection_;
  size_t rank_;
  hsize_t element_;
  Coordinates pitch_;
  hsize_t origin_ = 0;  // Of the blocks. Wraps around for a negative shift.
  std::vector<gpuio_box> boxes_;
};

}  // namespace

std::vector<gpuio_box> boxes_of(const Selection& selection, size_t element_size) {
  return Flattener(selection, element_size).flatten();
}

}  // namespace gpuio::hdf5
