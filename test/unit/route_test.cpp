#include "policy/route.hpp"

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

TEST(Route, ALargeExternal32CallBypassesTheMpiWhereThatIsSafe) {
  const Settings settings;
  const Hints hints;
  const auto store_on = [&](FileSystem system, bool Facts::*also = nullptr) {
    Facts facts{settings, hints, {system, {}, 1}};
    facts.size = 64 * kMiB;
    facts.converted = facts.mpi_converts = true;
    if (also != nullptr) facts.*also = true;
    return choose(facts).store;
  };
  EXPECT_EQ(store_on(FileSystem::local), Route::Store::posix);
  EXPECT_EQ(store_on(FileSystem::other), Route::Store::mpi);
  EXPECT_EQ(store_on(FileSystem::local, &Facts::atomic), Route::Store::mpi);
  EXPECT_EQ(store_on(FileSystem::local, &Facts::holes), Route::Store::mpi);
}

}  // namespace
}  // namespace gpuio
