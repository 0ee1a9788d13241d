// Builds nested layouts of any size, and compares them, their walks, their slices and their wire
// form with a tree that is never simplified and is asked about one byte at a time.
#include "layout/layout.hpp"

#include <algorithm>
#include <optional>

#include "layout/walk.hpp"
#include "layout/wire.hpp"
#include "unit/fuzz/input.hpp"

namespace fuzz {
namespace {

using namespace gpuio;
using Places = std::vector<Bytes>;

// Nothing this small may be refused.
constexpr Wide kOrdinary = Wide{1} << 40;

// A run of `count` bytes if it has no parts; else its parts in order, `count` times.
struct Tree {
  Bytes origin = 0;
  Bytes count = 0;
  Bytes stride = 0;
  std::vector<std::shared_ptr<const Tree>> parts;

  Wide size = 0;
  Wide low = 0;
  Wide high = 0;
  int nodes = 1;

  void measure() {
    size = 0;
    for (const auto& part : parts) {
      nodes += part->nodes;
      if (part->size == 0) continue;
      low = size == 0 ? part->low : std::min(low, part->low);
      high = size == 0 ? part->high : std::max(high, part->high);
      size += part->size;
    }
    size = parts.empty() ? count : size * count;
    const Wide reach = Wide{count - 1} * stride;
    low = parts.empty() ? origin : origin + low + std::min<Wide>(reach, 0);
    high = parts.empty() ? low + count : origin + high + std::max<Wide>(reach, 0);
  }

  Wide place(Wide packed) const {
    if (parts.empty()) return origin + packed;
    const Wide start = origin + packed / (size / count) * stride;
    packed %= size / count;
    auto part = parts.begin();
    for (; packed >= (*part)->size; ++part) packed -= (*part)->size;
    return start + (*part)->place(packed);
  }

  // As a peer might send it.
  void write(std::vector<Bytes>& words) const {
    if (parts.empty()) return static_cast<void>(words.insert(words.end(), {origin, count}));
    words.insert(words.end(), {origin, -1, count, stride, 0, -2, static_cast<Bytes>(parts.size())});
    for (const auto& part : parts) part->write(words);
  }
};

struct Pair {
  Layout layout;
  std::shared_ptr<const Tree> tree;
};

Pair paired(Layout layout, Tree tree) {
  tree.measure();
  return {std::move(layout), std::make_shared<const Tree>(std::move(tree))};
}

// Nothing if the product refuses it.
template <class Make>
std::optional<Pair> attempt(Tree tree, Make make) {
  Pair pair = paired({}, std::move(tree));
  try {
    pair.layout = make();
    return pair;
  } catch (const Error&) {
    REQUIRE(std::max({pair.tree->size, -pair.tree->low, pair.tree->high}) > kOrdinary);
    return std::nullopt;
  }
}

class Builder {
 public:
  explicit Builder(Input& input) : input_(input), wild_(input.one_in(3)) {}

  Pair build() {
    constexpr int kMostNodes = 1000;
    made_ = {run()};
    for (auto steps = input_.between(1, 12); steps > 0; --steps) {
      const std::optional<Pair> next = step();
      if (next && next->tree->nodes <= kMostNodes) made_.push_back(*next);
    }
    return made_.back();
  }

 private:
  Pair earlier() {
    const auto last = static_cast<Bytes>(made_.size()) - 1;
    return made_[input_.one_in(3) ? input_.between(0, last) : last];
  }

  Bytes count(Bytes most) {
    if (wild_ && input_.one_in(6)) return input_.huge();
    return input_.one_in(40) ? 0 : input_.between(1, most);
  }

  // Often one at which copies of `part` touch, since that is where layouts are simplified.
  Bytes distance(const Layout& part) {
    if (wild_ && input_.one_in(6)) return input_.one_in(2) ? ~input_.huge() : input_.huge();
    const Node* node = part.node();
    const Bytes continuing = node != nullptr ? node->count * node->stride : 0;
    return input_.pick<Bytes>({input_.between(-40, 40), part.bounds().size(),
                               part.bounds().size() + 3, -part.bounds().size(), continuing});
  }

  Layout::Parts parts() {
    return input_.pick({Layout::Parts::one_object, Layout::Parts::separate});
  }

  Pair run() {
    const Bytes size = std::min(count(9), Bytes{1} << 50);
    return paired(Layout::run(size), {0, size, 0, {}});
  }

  std::optional<Pair> shifted(const Pair& part, Bytes by) {
    return attempt({by, 1, 0, {part.tree}}, [&] { return part.layout.shifted(by); });
  }

  std::optional<Pair> step() {
    const Pair part = earlier();
    const Bytes stride = distance(part.layout);
    const auto kind = input_.between(0, 11);
    if (kind == 0) return run();
    if (kind < 3) return shifted(part, stride);
    if (kind > 7) return list(part, stride);
    const Bytes times = count(6);
    return attempt({0, times, stride, {part.tree}},
                   [&] { return part.layout.repeated(times, stride, parts()); });
  }

  std::optional<Pair> list(Pair part, Bytes stride) {
    const bool regular = input_.one_in(2);
    Tree tree{0, 1, 0, {}};
    std::vector<Layout> layouts;
    Wide at = input_.between(-9, 9);
    for (auto left = input_.between(1, regular ? 24 : 5); left > 0; --left, at += stride) {
      if (input_.one_in(regular ? 20 : 2)) {
        part = earlier();
        stride = distance(part.layout);
      }
      const auto placed = shifted(part, static_cast<Bytes>(at));
      if (!placed) return std::nullopt;
      tree.parts.push_back(placed->tree);
      layouts.push_back(placed->layout);
    }
    return attempt(tree, [&] {
      ListBuilder list(parts());
      for (const Layout& layout : layouts) list.add(layout);
      return list.finish();
    });
  }

  Input& input_;
  bool wild_;  // Whether numbers may be huge.
  std::vector<Pair> made_;
};

void check_walks(const Layout& layout, Range range, const Places& expected) {
  Places pieces;
  for_each_piece(layout, range, [&](const Piece& piece) {
    REQUIRE(piece.packed == static_cast<Bytes>(pieces.size()) && piece.width > 0);
    REQUIRE(piece.packed + piece.width <= range.size());
    for (Bytes i = 0; i < piece.width; ++i) pieces.push_back(piece.at + i);
  });
  REQUIRE(pieces == expected);

  Places boxes(expected.size(), kNoLimit);
  for_each_box(layout, range, [&](const Box& box) {
    REQUIRE(box.rows.count > 1 || box.slices.count == 1);
    box.for_each_row([&](Bytes at, Bytes packed) {
      REQUIRE(packed >= 0 && packed + box.width <= range.size());
      for (Bytes i = 0; i < box.width; ++i) {
        REQUIRE(boxes[packed + i] == kNoLimit);
        boxes[packed + i] = at + i;
      }
    });
  });
  REQUIRE(boxes == expected);
}

void check_whole(const Layout& layout, const Tree& tree) {
  REQUIRE(layout.size() == tree.size);
  if (tree.size == 0) return;
  REQUIRE(layout.bounds().begin == tree.low && layout.bounds().end == tree.high);
  REQUIRE(layout.runs() >= 1 && layout.runs() <= tree.size);
}

// `words` is a copy with no spare room, so that a sanitizer sees a read past its end.
Layout decoded(const std::vector<Bytes>& message) {
  const std::vector<Bytes> words(message.begin(), message.end());
  const Bytes* next = words.data();
  Layout layout = deserialize(next);
  REQUIRE(next == words.data() + words.size());
  return layout;
}

Layout sent(const Layout& layout) {
  std::vector<Bytes> words;
  serialize(layout, words);
  return decoded(words);
}

void check_range(const Pair& pair, Range range, Input& input) {
  const Layout& layout = pair.layout;
  Places places;
  Bytes runs = 0;
  bool ascending = true;
  for (Bytes packed = range.begin; packed < range.end; ++packed) {
    const auto place = static_cast<Bytes>(pair.tree->place(packed));
    REQUIRE(layout.offset_of(packed) == place);
    if (places.empty() || place != places.back() + 1) ++runs;
    if (!places.empty() && place <= places.back()) ascending = false;
    places.push_back(place);
  }
  REQUIRE(layout.runs() >= runs);
  REQUIRE(ascending || !layout.ascending());
  REQUIRE(range.size() < layout.size() || ascending == layout.ascending());
  check_walks(layout, range, places);
  check_walks(sent(layout), range, places);
  const Layout part = sent(slice(layout, range));
  REQUIRE(part.size() == range.size());
  check_walks(part, {0, range.size()}, places);

  const auto [lowest, highest] = std::minmax_element(places.begin(), places.end());
  const Range bounds = bounds_of(layout, range);
  REQUIRE(bounds.begin == *lowest && bounds.end == *highest + 1);

  const Bytes limit = places[input.between(0, range.size() - 1)] + input.byte() % 2;
  const auto beyond =
      std::find_if(places.begin(), places.end(), [&](Bytes place) { return place >= limit; });
  REQUIRE(packed_below(layout, range, limit) == beyond - places.begin());

  const Bytes cut = layout.tidy_cut(range.begin, range.end);
  REQUIRE(cut >= range.begin && cut <= range.end);
}

void check(Input input) {
  constexpr Bytes kLongestRange = 300;
  const Pair pair = Builder(input).build();
  check_whole(pair.layout, *pair.tree);
  const Bytes size = pair.layout.size();
  if (size == 0) return;
  const Bytes length = std::min(size, kLongestRange);
  check_range(pair, {size - length, size}, input);
  const Bytes begin = input.between(0, size - 1);
  const Range range{begin, begin + input.between(1, std::min(size - begin, kLongestRange))};
  check_range(pair, range, input);

  std::vector<Bytes> words;
  pair.tree->write(words);
  const Pair received{decoded(words), pair.tree};
  check_whole(received.layout, *pair.tree);
  check_range(received, range, input);
}

}  // namespace
}  // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::check({data, size});
  return 0;
}
