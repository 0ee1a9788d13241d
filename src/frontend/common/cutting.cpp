#include "frontend/common/cutting.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace gpuio::wrapper {
namespace {

class Cutter {
 public:
  Cutter(const std::vector<Hyperslab1D>& axes, const Cutting& cutting)
      : axes_(axes), cutting_(cutting) {}

  void cut(Part part) {
    const auto [d, at] = part.elements() > cutting_.most ? choose(part) : Place{};
    if (at == 0) return parts.push_back(std::move(part));
    Part back = part;
    part.shape[d] = at;
    back.begin[d] += at;
    back.shape[d] -= at;
    cut(std::move(part));
    cut(std::move(back));
  }

  std::vector<Part> parts;

 private:
  struct Place {
    size_t dimension = 0;
    Index at = 0;  // Zero for none.
  };

  Place choose(const Part& part) const {
    size_t outermost = 0;
    while (part.shape[outermost] == 1) ++outermost;
    const auto keeps_parity = [&](size_t d, Index at) {
      return !cutting_.keep_parity || product(part.shape, d + 1) % 2 == 0 ||
             (at % 2 == 0 && (d == outermost || part.shape[d] % 2 == 0));
    };
    for (size_t d = outermost; d < cutting_.chunk.size(); ++d) {
      // Where chunks have an odd length, every second edge is even.
      for (const Index further : {0, 1}) {
        const Index at =
            axes_[d].chunk_edge({part.begin[d], part.shape[d]}, cutting_.chunk[d], further);
        if (at != 0 && keeps_parity(d, at)) return {d, at};
      }
    }
    if (cutting_.whole_chunks) return {};
    const Index half = part.shape[outermost] / 2;
    if (keeps_parity(outermost, half)) return {outermost, half};
    return {outermost, (half + 1) % part.shape[outermost]};
  }

  const std::vector<Hyperslab1D>& axes_;
  const Cutting& cutting_;
};

}  // namespace

int64_t times(int64_t a, Index b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result))
    throw std::runtime_error("the selection is larger than any buffer");
  return result;
}

Index product(const Shape& shape, size_t from) {
  int64_t result = 1;
  for (size_t d = from; d < shape.size(); ++d) result = times(result, shape[d]);
  return result;
}

Index Hyperslab1D::chunk_edge(Range indices, Index chunk, Index further) const {
  const Index first = coordinate(indices.begin) / chunk;
  const Index last = coordinate(indices.begin + indices.size - 1) / chunk;
  const Index next = first + (last - first + 1) / 2 + further;
  if (next == first || next > last) return 0;
  const Index distance = next * chunk - start;
  return distance / stride * block + std::min(distance % stride, block) - indices.begin;
}

std::vector<Part> cut(const std::vector<Hyperslab1D>& axes, const Cutting& cutting) {
  Part whole{Shape(axes.size()), {}};
  for (const Hyperslab1D& axis : axes) whole.shape.push_back(axis.size());
  Cutter cutter(axes, cutting);
  if (whole.elements() > 0) cutter.cut(std::move(whole));
  return std::move(cutter.parts);
}

bool is_lossless(unsigned filter) {
  // Deflate, shuffle, Fletcher32, szip, bzip2, LZF, Blosc, LZ4, bitshuffle and Zstandard.
  constexpr std::array kFilters{1U, 2U, 3U, 4U, 307U, 32000U, 32001U, 32004U, 32008U, 32015U};
  return std::find(kFilters.begin(), kFilters.end(), filter) != kFilters.end();
}

void Loops::enclose(Index count, int64_t step) {
  Loop& inner = loops_.back();
  if (count == 1) return;
  if (step == times(inner.step, inner.count)) {
    inner.count = times(inner.count, count);
  } else {
    loops_.push_back({times(1, count), step});
  }
}

std::vector<gpuio_box> Loops::boxes(int64_t offset) const {
  const auto loop = [&](size_t i) { return i < loops_.size() ? loops_[i] : Loop{1, 0}; };
  std::vector<gpuio_box> all{
      {offset, loop(0).count, loop(1).count, loop(1).step, loop(2).count, loop(2).step}};
  for (size_t i = 3; i < loops_.size(); ++i) {
    const size_t inner = all.size();
    all.resize(times(loops_[i].count, inner));
    for (size_t at = inner; at < all.size(); ++at) {
      all[at] = all[at - inner];
      all[at].offset += loops_[i].step;
    }
  }
  return all;
}

std::vector<int64_t> packed_steps(const std::vector<Hyperslab1D>& axes, Index element_size) {
  std::vector<int64_t> steps(axes.size());
  int64_t step = times(1, element_size);
  for (size_t d = axes.size(); d-- > 0; step = times(step, axes[d].size())) steps[d] = step;
  return steps;
}

std::vector<gpuio_box> boxes_of(const Part& part, const std::vector<int64_t>& steps,
                                Index element_size) {
  Loops loops(element_size);
  int64_t offset = 0;
  for (size_t d = steps.size(); d-- > 0;) {
    offset += times(steps[d], part.begin[d]);
    loops.enclose(part.shape[d], steps[d]);
  }
  return loops.boxes(offset);
}

}  // namespace gpuio::wrapper
