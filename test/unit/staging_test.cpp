#include <gtest/gtest.h>
#include <sys/mman.h>

#include <set>

#include "memory/pool.hpp"
#include "memory/spans.hpp"
#include "unit/random_layout.hpp"

namespace gpuio {
namespace {

// Counts what the pool pins.
class PinningDevice final : public Device {
 public:
  PinningDevice() : Device({"none", kNoLimit, kNoLimit, 1, this}) {}
  std::unique_ptr<Queue> take_queue() override { return nullptr; }
  void keep_queue(std::unique_ptr<Queue> /*queue*/) override {}
  void release_queues() override {}
  std::unique_ptr<Fence> fence_on(void* /*handle*/) override { return nullptr; }

  std::unique_ptr<PinnedMemory> pin(Bytes size) override {
    ++pins;
    return refuse ? nullptr : std::make_unique<Memory>(*this, size);
  }

  int pins = 0;
  int resets = 0;
  bool refuse = false;
  Bytes pinned = 0;
  Bytes peak = 0;

 private:
  struct Memory final : PinnedMemory {
    Memory(PinningDevice& owner, Bytes size)
        : device(owner), born(owner.resets), pages(allocate_pages(size)) {
      device.peak = std::max(device.peak, device.pinned += size);
    }
    ~Memory() override { device.pinned -= pages.get_deleter().size; }
    std::byte* data() const override { return pages.get(); }
    bool intact() const override { return born == device.resets; }
    PinningDevice& device;
    int born;
    Pages pages;
  };
};

TEST(Pool, ReusesABlockUntilTheDeviceIsReset) {
  PinningDevice device;
  Pool pool;
  for (const Bytes size : {kMiB, kMiB, kKiB})
    EXPECT_TRUE(pool.take(&device, size, 64 * kMiB)->pinned);
  EXPECT_EQ(device.pins, 1);
  ++device.resets;
  EXPECT_TRUE(pool.take(&device, kMiB, 64 * kMiB)->pinned->intact());
  EXPECT_EQ(device.pinned, kMiB);
}

TEST(Pool, NeverPinsMoreThanTheCap) {
  PinningDevice device;
  Pool pool;
  std::mt19937 random(1);
  std::vector<Pool::Lease> held(4);
  for (int i = 0; i < 500; ++i) {
    const Bytes size = between(random, 1, 3 * kMiB);
    auto& lease = held[between(random, 0, 3)] = pool.take(&device, size, 5 * kMiB);
    ASSERT_GE(lease->size, size);
    ASSERT_EQ(pool.pinned_bytes(), device.pinned);
  }
  EXPECT_GT(device.peak, 3 * kMiB);
  EXPECT_LE(device.peak, 5 * kMiB);
  held.clear();
  pool.release();
  EXPECT_EQ(device.pinned, 0);
}

TEST(Pool, FallsBackToPageableMemory) {
  PinningDevice device;
  device.refuse = true;
  Pool pool;
  const auto lease = pool.take(&device, kMiB, 64 * kMiB);
  EXPECT_FALSE(lease->pinned);
  EXPECT_TRUE(cpu_can_read(address_of(lease->data()) + kMiB - 1));
  EXPECT_EQ(pool.pinned_bytes(), 0);
}

TEST(Pages, AProtectedPageIsNotReadable) {
  const Pages page = allocate_pages(kPage);
  ASSERT_EQ(mprotect(page.get(), kPage, PROT_NONE), 0);
  EXPECT_FALSE(cpu_can_read(address_of(page.get())));
}

TEST(Spans, ShuffledPiecesFallIntoFewBoundedSpans) {
  std::mt19937 random(2);
  std::vector<Piece> pieces;
  for (Bytes i = 0; i < 20000; ++i)
    pieces.push_back({kGiB + 8 * between(random, 0, kMiB), 8 * i, 8});
  pieces.push_back({2 * kGiB, 8 * 20000L, 8});
  std::set<Bytes> seen;
  const auto spans = plan_spans(pieces, kMiB);
  for (const Span& span : spans) {
    EXPECT_LE(span.range.size(), kMiB);
    for (const Piece* piece = span.first; piece != span.last; ++piece) {
      EXPECT_TRUE(span.range.contains({piece->at, piece->at + piece->width}));
      seen.insert(piece->packed);
    }
  }
  EXPECT_EQ(seen.size(), pieces.size());
  EXPECT_LE(spans.size(), 17U);
}

}  // namespace
}  // namespace gpuio
