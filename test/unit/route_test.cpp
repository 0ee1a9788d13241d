#include "route/route.hpp"

#include <gtest/gtest.h>

namespace gpuio {
namespace {

TEST(Route, TheRanksOfANodeShareItsRequests) {
  const Settings settings;
  Hints hints;
  hints.cb_buffer_size = 256 * kMiB;
  for (const auto& [ranks, depth] : {std::pair{1, 8}, {12, 5}, {16, 4}, {32, 2}, {128, 2}}) {
    Facts facts{settings, hints, {FileSystem::lustre, {kMiB, 160}, ranks}};
    facts.size = 1024 * kMiB;
    EXPECT_EQ(choose(facts).posix.depth, depth) << ranks << " ranks";
  }
}

}  // namespace
}  // namespace gpuio
