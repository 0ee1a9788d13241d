#include "file/lull.hpp"

#include <gtest/gtest.h>

namespace gpuio {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart{1h};

TEST(Lull, ADrainStartsAtOnceUnlessAWriteWasNoted) {
  EXPECT_TRUE(Lull().lets_start(kStart, kStart));
}

TEST(Lull, EachWritePutsTheDrainOff) {
  Lull lull;
  lull.note_write(kStart);
  EXPECT_FALSE(lull.lets_start(kStart, kStart + 40ms));
  lull.note_write(kStart + 40ms);
  EXPECT_FALSE(lull.lets_start(kStart, kStart + 80ms));
  EXPECT_TRUE(lull.lets_start(kStart, kStart + 90ms));
}

TEST(Lull, AProgramThatNeverPausesStillDrains) {
  Lull lull;
  lull.note_write(kStart + 1s);
  EXPECT_TRUE(lull.lets_start(kStart, kStart + 1s));
  EXPECT_FALSE(lull.lets_start(kStart + 1s, kStart + 1s));
}

TEST(Lull, AWaiterEndsTheDelay) {
  Lull lull;
  lull.note_write(kStart);
  lull.begin_now();
  EXPECT_TRUE(lull.lets_start(kStart, kStart));
}

}  // namespace
}  // namespace gpuio
