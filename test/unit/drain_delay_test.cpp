#include "file/drain_delay.hpp"

#include <gtest/gtest.h>

namespace gpuio {
namespace {

using namespace std::chrono_literals;

constexpr Clock::time_point kStart{1h};

TEST(DrainDelay, ADrainStartsAtOnceUnlessAWriteWasNoted) {
  EXPECT_TRUE(DrainDelay().lets_start(kStart, kStart));
}

TEST(DrainDelay, EachWritePutsTheDrainOff) {
  DrainDelay drain_delay;
  drain_delay.note_write(kStart);
  EXPECT_FALSE(drain_delay.lets_start(kStart, kStart + 40ms));
  drain_delay.note_write(kStart + 40ms);
  EXPECT_FALSE(drain_delay.lets_start(kStart, kStart + 80ms));
  EXPECT_TRUE(drain_delay.lets_start(kStart, kStart + 90ms));
}

TEST(DrainDelay, AProgramThatNeverPausesStillDrains) {
  DrainDelay drain_delay;
  drain_delay.note_write(kStart + 1s);
  EXPECT_TRUE(drain_delay.lets_start(kStart, kStart + 1s));
  EXPECT_FALSE(drain_delay.lets_start(kStart + 1s, kStart + 1s));
}

TEST(DrainDelay, AWaiterEndsTheDelay) {
  DrainDelay drain_delay;
  drain_delay.note_write(kStart);
  drain_delay.begin_now();
  EXPECT_TRUE(drain_delay.lets_start(kStart, kStart));
}

}  // namespace
}  // namespace gpuio
