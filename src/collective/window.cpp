#include "collective/window.hpp"

#include <algorithm>

#include "layout/walk.hpp"
#include "memory/host_copy.hpp"
#include "support/timed.hpp"

namespace gpuio::twophase {
namespace {

constexpr Bytes kWordBits = 64;

class Bitmap {
 public:
  explicit Bitmap(Bytes size) : size_(size), words_(size / kWordBits + 1) {}

  void set(Bytes begin, Bytes end) {
    const std::uint64_t head = ~std::uint64_t{0} << (begin & (kWordBits - 1));
    const std::uint64_t tail = ~(~std::uint64_t{0} << (end & (kWordBits - 1)));
    std::uint64_t* first = &words_[static_cast<std::size_t>(begin) / kWordBits];
    std::uint64_t* last = &words_[static_cast<std::size_t>(end) / kWordBits];
    if (first == last) {
      *first |= head & tail;
      return;
    }
    *first |= head;
    std::fill(first + 1, last, ~std::uint64_t{0});
    *last |= tail;
  }

  // The first bit from `from` on with this value, or the size.
  Bytes find(Bytes from, bool value) const {
    for (; from < size_; from = round_down(from, kWordBits) + kWordBits) {
      const std::uint64_t word = words_[from / kWordBits];
      const std::uint64_t rest = (value ? word : ~word) >> from % kWordBits;
      if (rest != 0) return std::min<Bytes>(from + __builtin_ctzll(rest), size_);
    }
    return size_;
  }

 private:
  Bytes size_;
  std::vector<std::uint64_t> words_;
};

using EachBox = FunctionRef<void(FunctionRef<void(const Box&)>)>;

// Counting bytes would not do: an overlap can hide a hole of the same size.
std::vector<PosixStore::Run> find_runs(EachBox each_box, Bytes size) {
  // One bit stands for the largest power of two that divides every edge.
  Bytes edges = 0;
  each_box([&](const Box& box) { edges |= box.at | box.width | box.rows.step | box.slices.step; });
  const int shift = __builtin_ctzll(edges);
  const Bytes bits = size >> shift;
  Bitmap covered(bits);
  each_box([&](const Box& box) {
    box.for_each_row([&](Bytes at, Bytes) { covered.set(at >> shift, (at + box.width) >> shift); });
  });

  std::vector<PosixStore::Run> runs;
  for (Bytes begin = 0; begin < bits;) {
    const Bytes end = covered.find(begin, false);
    runs.push_back(
        {static_cast<std::uint32_t>(begin << shift), static_cast<std::uint32_t>(end << shift)});
    begin = covered.find(end, true);
  }
  return runs;
}

}  // namespace

Range span_of(const std::vector<Portion>& portions) {
  Range span{kNoLimit, 0};
  for (const Portion& portion : portions) {
    const Range own = bounds_of(portion.share->places, portion.packed);
    span = {std::min(span.begin, own.begin), std::max(span.end, own.end)};
  }
  return span;
}

Coverage::Runs Coverage::whole(Range span) {
  return std::make_shared<Runs::element_type>(
      1, PosixStore::Run{0, static_cast<std::uint32_t>(span.size())});
}

Coverage::Runs Coverage::runs_of(const std::vector<Portion>& portions, Range span) {
  constexpr std::size_t kLongestShape = 4096;
  const auto each_box = [&](FunctionRef<void(const Box&)> visit) {
    for (const Portion& portion : portions) {
      for_each_box(portion.share->places, portion.packed, [&](Box box) {
        box.at -= span.begin;
        visit(box);
      });
    }
  };
  std::vector<Bytes> shape;
  each_box([&](const Box& box) {
    if (shape.size() > kLongestShape) return;
    shape.insert(shape.end(), {box.at, box.width, box.rows.count, box.rows.step, box.slices.count,
                               box.slices.step});
  });
  if (shape.size() > kLongestShape || shape != last_shape_) {
    last_runs_ = std::make_shared<Runs::element_type>(find_runs(each_box, span.size()));
    last_shape_ = std::move(shape);
  }
  return last_runs_;
}

void exchange_with_image(Direction direction, const Portion& portion, Range window,
                         std::byte* image, std::byte* packed) {
  const Timed timed(Phase::pack);
  // The image is the strided side here, so writing the file unpacks.
  const Direction copy = direction == Direction::write ? Direction::read : Direction::write;
  for_each_box(portion.share->places, portion.packed, [&](const Box& box) {
    copy_on_host(copy, {address_of(image) - window.begin, address_of(packed)}, box);
  });
}

}  // namespace gpuio::twophase
