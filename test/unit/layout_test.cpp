#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "layout/walk.hpp"
#include "layout/wire.hpp"
#include "unit/random_layout.hpp"

namespace gpuio {
namespace {

using Places = std::vector<Bytes>;

template <class Check>
void for_random_ranges(Check check) {
  for (unsigned seed = 0; seed < 3000 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const ModelledLayout model = random_layout(random, 1 + static_cast<int>(seed % 5));
    const auto size = static_cast<Bytes>(model.places.size());
    ASSERT_EQ(model.layout.size(), size);
    const Bytes begin = seed % 3 == 0 ? 0 : between(random, 0, size);
    const Range range{begin, seed % 3 == 0 ? size : between(random, begin, size)};
    check(model.layout, range,
          Places(model.places.begin() + range.begin, model.places.begin() + range.end), random);
  }
}

TEST(Walk, BoxesCoverEachByteOnce) {
  for_random_ranges([](const Layout& layout, Range range, const Places& expected, auto&) {
    Places found(expected.size(), kNoLimit);
    Bytes total = 0;
    for_each_box(layout, range, [&](const Box& box) {
      total += box.size();
      EXPECT_TRUE(box.rows.count > 1 || box.slices.count == 1);
      box.for_each_row([&](Bytes at, Bytes packed) {
        for (Bytes i = 0; i < box.width; ++i) found.at(packed + i) = at + i;
      });
    });
    EXPECT_EQ(total, range.size());
    EXPECT_EQ(found, expected);
  });
}

TEST(Walk, PiecesComeInPackedOrder) {
  for_random_ranges([](const Layout& layout, Range range, const Places& expected, auto&) {
    Places found;
    for_each_piece(layout, range, [&](const Piece& piece) {
      EXPECT_EQ(piece.packed, static_cast<Bytes>(found.size()));
      for (Bytes i = 0; i < piece.width; ++i) found.push_back(piece.at + i);
    });
    EXPECT_EQ(found, expected);
  });
}

TEST(Walk, SeeksAndBoundsAgreeWithTheModel) {
  for_random_ranges([](const Layout& layout, Range range, const Places& expected, auto& random) {
    if (expected.empty()) return;
    const auto [low, high] = std::minmax_element(expected.begin(), expected.end());
    EXPECT_EQ(bounds_of(layout, range).begin, *low);
    EXPECT_EQ(bounds_of(layout, range).end, *high + 1);
    EXPECT_EQ(layout.offset_of(range.begin), expected.front());
    const Bytes limit = between(random, *low - 1, *high + 2);
    const auto beyond =
        std::find_if(expected.begin(), expected.end(), [&](Bytes at) { return at >= limit; });
    EXPECT_EQ(packed_below(layout, range, limit), beyond - expected.begin());
    const Bytes cut = layout.tidy_cut(range.begin, range.end);
    EXPECT_TRUE(range.begin <= cut && cut <= range.end);
  });
}

TEST(Layout, SubarrayIsOneBoxWhateverItsSize) {
  const Bytes n = 10000;
  const Layout interior =
      Layout::run(8 * n).repeated(n, 8 * (n + 4)).repeated(n, 8 * (n + 4) * (n + 4));
  int boxes = 0;
  for_each_box(interior, {0, interior.size()}, [&](const Box&) { ++boxes; });
  EXPECT_EQ(boxes, 1);
  EXPECT_EQ(interior.tidy_cut(2 * 8 * n * n, 3 * 8 * n * n + 12345), 3 * 8 * n * n);
}

TEST(Layout, EvenlySpacedListBecomesARepeat) {
  ListBuilder list(Layout::Parts::one_object);
  for (Bytes i = 0; i < 1000; ++i) list.add(Layout::run(8).shifted(24 * i));
  const Layout layout = list.finish();
  ASSERT_TRUE(layout.node()->is_repeat());
  EXPECT_EQ(layout.node()->stride, 24);
}

TEST(Layout, TheEndOfTheLargestCanBeSliced) {
  const Bytes element = Bytes{1} << 56;
  const Layout twice = Layout::run(element).repeated(8, 1).repeated(2, -100);
  EXPECT_THROW(twice.repeated(7, 1), Error);
  EXPECT_EQ(slice(twice, {twice.size() - 5, twice.size()}).bounds().begin, element - 98);
}

TEST(Layout, OverflowIsRefused) {
  EXPECT_THROW(Layout::run(kGiB).repeated(kGiB * kGiB, kGiB), Error);
  EXPECT_THROW(Layout::run(1).repeated(3, kNoLimit / 2), Error);
  EXPECT_THROW(Layout::run(8).shifted(kNoLimit - 4), Error);
}

}  // namespace
}  // namespace gpuio
