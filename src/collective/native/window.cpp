#include "collective/native/window.hpp"

#include <algorithm>

#include "layout/walk.hpp"
#include "staging/host_copy.hpp"

namespace gpuio::native {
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

}  // namespace

Range span_of(const std::vector<Portion>& portions) {
  Range span{kNoLimit, 0};
  for (const Portion& portion : portions) {
    const Range own = bounds_of(portion.share->places, portion.packed);
    span = {std::min(span.begin, own.begin), std::max(span.end, own.end)};
  }
  return span;
}

// Counting bytes would not do: an overlap can hide a hole of the same size.
std::optional<std::vector<Range>> covered_runs(const std::vector<Portion>& portions,
                                               std::size_t most) {
  const Range span = span_of(portions);
  const auto each_box = [&](FunctionRef<void(const Box&)> visit) {
    for (const Portion& portion : portions)
      for_each_box(portion.share->places, portion.packed, visit);
  };
  // One bit stands for the largest power of two that divides every edge.
  Bytes edges = 0;
  each_box([&](const Box& box) {
    edges |= (box.at - span.begin) | box.width | box.rows.step | box.slices.step;
  });
  const int shift = __builtin_ctzll(edges);
  const Bytes bits = span.size() >> shift;
  Bitmap covered(bits);
  each_box([&](const Box& box) {
    const Bytes width = box.width >> shift;
    box.for_each_row([&](Bytes at, Bytes) {
      const Bytes first = (at - span.begin) >> shift;
      covered.set(first, first + width);
    });
  });

  std::vector<Range> runs;
  for (Bytes begin = 0; begin < bits;) {
    if (runs.size() == most) return std::nullopt;
    const Bytes end = covered.find(begin, false);
    runs.push_back({span.begin + (begin << shift), span.begin + (end << shift)});
    begin = covered.find(end, true);
  }
  return runs;
}

void exchange_with_image(Direction direction, const Portion& portion, Range window,
                         std::byte* image, std::byte* packed) {
  // The image is the strided side here, so writing the file unpacks.
  const Direction copy = direction == Direction::write ? Direction::read : Direction::write;
  for_each_box(portion.share->places, portion.packed, [&](Box box) {
    box.at += address_of(image) - window.begin;
    box.packed += address_of(packed);
    copy_on_host(copy, box);
  });
}

}  // namespace gpuio::native
