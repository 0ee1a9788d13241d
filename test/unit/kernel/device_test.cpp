// Marks, fences, snapshots and conversion, on the software driver that TEST_GPU names.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <future>
#include <random>
#include <thread>

#include "mpi/gpu/gpu.h"
#include "support/immortal.hpp"
#include "unit/kernel/oracle.hpp"
#include "writebehind/snapshot.hpp"

namespace gpuio {
namespace {

std::unique_ptr<Snapshot> take_snapshot(const Buffer& buffer, Range packed,
                                        const Mover::Options& options, Bytes budget) {
  auto snapshot = Snapshot::reserve(buffer, packed.size(), budget);
  if (snapshot) snapshot->fill(buffer, packed, options);
  return snapshot;
}

using suite::gpu;
using suite::Memory;
using suite::Stream;
using Data = std::vector<std::byte>;

constexpr Bytes kBudget = 8 * kMiB;

Data noise(Bytes size) {
  std::minstd_rand random;
  Data data(size);
  for (std::byte& byte : data) byte = static_cast<std::byte>(random() >> 8);
  return data;
}

// Blocks of doubles, as a layout and as the plain list that the tests go by.
struct Shape {
  static Shape run(Bytes size) { return {Layout::run(size), {{0, size}}}; }

  static Shape rows(Bytes count, Bytes width, Bytes pitch) {
    Shape shape{Layout::run(width).repeated(count, pitch), {}};
    for (Bytes row = 0; row < count; ++row)
      shape.blocks.push_back({row * pitch, row * pitch + width});
    return shape;
  }

  static Shape irregular(Bytes count) {
    std::minstd_rand random;
    Shape shape;
    for (Bytes next = 0; count-- > 0; next = shape.blocks.back().end) {
      next += 8 * static_cast<Bytes>(1 + random() % 9);
      shape.blocks.push_back({next, next + 8 * static_cast<Bytes>(1 + random() % 3)});
    }
    std::shuffle(shape.blocks.begin(), shape.blocks.end(), random);
    ListBuilder list(Layout::Parts::one_object);
    for (const Range block : shape.blocks) list.add(Layout::run(block.size()).shifted(block.begin));
    shape.layout = list.finish();
    return shape;
  }

  Data pack(const Data& image) const {
    Data packed;
    for (const Range block : blocks)
      packed.insert(packed.end(), image.begin() + block.begin, image.begin() + block.end);
    return packed;
  }

  Layout layout;
  std::vector<Range> blocks;
};

std::vector<Shape> shapes() {
  return {Shape::run(2 * kMiB + 800), Shape::rows(40, 4096, 70'000), Shape::rows(3000, 8, 56),
          Shape::irregular(30), Shape::irregular(3000)};
}

struct OnGpu {
  explicit OnGpu(const Shape& shape, Memory kind = Memory::kDevice)
      : memory(suite::allocate(kind, shape.layout.bounds().end)),
        image(noise(static_cast<Bytes>(memory->size()))) {
    memory->upload(0, image.data(), image.size());
    any_driver_loaded();
    buffer = Buffer(memory->data(), shape.layout);
  }

  Data contents() const {
    Data now(image.size());
    memory->download(0, now.data(), now.size());
    return now;
  }

  std::unique_ptr<suite::Buffer> memory;
  Data image;
  Buffer buffer;
};

Mover::Options options(Sync sync = Sync::default_stream, Automatic kernel = Automatic::automatic) {
  return {sync, 64 * kMiB, kMiB, false, true, kernel};
}

Pool::Lease pinned(const Buffer& buffer) {
  return immortal<Pool>().take(buffer.device(), buffer.layout().size(), 64 * kMiB);
}

Data fetch(const Buffer& buffer) {
  const auto host = pinned(buffer);
  Mover mover(buffer, Direction::write, options());
  mover.start({0, buffer.layout().size()}, host->data());
  mover.finish();
  return {host->data(), host->data() + buffer.layout().size()};
}

SoftgpuCounters counters() {
  SoftgpuCounters now{};
  gpu().control()->read_counters(&now);
  return now;
}

class OnDevice : public testing::Test {
  void TearDown() override {
    release_kept_memory();
    EXPECT_EQ(counters().violations, 0U) << gpu().control()->last_violation();
    gpu().control()->reset_counters();
  }
};

TEST_F(OnDevice, AMarkIsPolledFromAnyThread) {
  const OnGpu data(Shape::run(kMiB));
  const auto host = pinned(data.buffer);
  Mover mover(data.buffer, Direction::write, options());
  static_assert(Mover::kMarks >= 32);
  const int mark = Mover::kMarks - 1;
  EXPECT_TRUE(mover.reached(mark));
  if (gpu().has_default_stream())
    gpu().fill_later(Stream::kDefault, *data.memory, 7, SOFTGPU_UNTIL_RELEASED);
  mover.start({0, kMiB}, host->data());
  mover.set(mark);
  const auto reached = [&] {
    return std::async(std::launch::async, [&] { return mover.reached(mark); }).get();
  };
  if (gpu().has_default_stream()) {
    EXPECT_FALSE(reached());
  }
  gpu().control()->release_work();
  while (!reached()) continue;
  EXPECT_TRUE(Data(host->data(), host->data() + kMiB) == data.contents());
  mover.finish();
}

TEST_F(OnDevice, PollingReportsAFailedCopy) {
  const OnGpu data(Shape::run(kMiB));
  const auto host = pinned(data.buffer);
  Mover mover(data.buffer, Direction::write, options());
  gpu().control()->inject_fault(SOFTGPU_ANY_COPY, 1, SOFTGPU_FAIL_LATE, gpu().crash_error().code);
  mover.start({0, kMiB}, host->data());
  mover.set(0);
  EXPECT_THROW(while (!mover.reached(0)) continue, Error);
}

TEST_F(OnDevice, AFenceForTheWholeDeviceWaitsForNothing) {
  const OnGpu data(Shape::run(kKiB));
  gpu().fill_later(Stream::kUnordered, *data.memory, 7, SOFTGPU_UNTIL_RELEASED);
  std::vector<std::unique_ptr<Fence>> fences(100);
  for (auto& fence : fences) fence = data.buffer.device()->fence(Sync::device);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  for (auto& fence : fences) EXPECT_FALSE(fence->passed());
  gpu().control()->release_work();
  while (!fences.front()->passed()) std::this_thread::yield();
  EXPECT_TRUE(data.contents() == Data(kKiB, std::byte{7}));
  for (auto& fence : fences) fence->wait();
}

TEST_F(OnDevice, ASnapshotHoldsARangeAsItWas) {
  for (const Automatic kernel : {Automatic::yes, Automatic::no}) {
    for (const Memory kind : {Memory::kDevice, Memory::kVirtual}) {
      for (const Shape& shape : shapes()) {
        if (!gpu().offers(kind)) continue;
        const OnGpu data(shape, kind);
        const Data packed = shape.pack(data.image);
        const Range range{12, shape.layout.size() - 20};
        const Bytes before = static_cast<Bytes>(counters().bytes_to_host);
        const auto snapshot =
            take_snapshot(data.buffer, range, options(Sync::default_stream, kernel), kBudget);
        ASSERT_TRUE(snapshot);
        EXPECT_EQ(counters().bytes_to_host, before);
        const Data zeros(data.image.size());
        data.memory->upload(0, zeros.data(), zeros.size());
        EXPECT_TRUE(snapshot->intact());
        EXPECT_TRUE(fetch(snapshot->buffer()) == Data(&packed[range.begin], &packed[range.end]))
            << shape.blocks.size() << " blocks of " << name_of(kind);
      }
    }
  }
}

TEST_F(OnDevice, ASnapshotFollowsTheApplicationsWork) {
  const OnGpu data(Shape::run(kKiB));
  gpu().fill_later(Stream::kUnordered, *data.memory, 7, 20'000);
  const auto snapshot = take_snapshot(data.buffer, {0, kKiB}, options(Sync::device), kBudget);
  EXPECT_TRUE(fetch(snapshot->buffer()) == Data(kKiB, std::byte{7}));
}

TEST_F(OnDevice, SnapshotsShareOneBudgetAndReuseItsMemory) {
  const OnGpu data(Shape::run(6 * kMiB));
  const auto take = [&](Bytes size) {
    return take_snapshot(data.buffer, {0, size}, options(), kBudget);
  };
  auto first = take(5 * kMiB);
  const Address address = first->buffer().origin();
  EXPECT_EQ(Snapshot::room(kBudget), 2 * kMiB);
  EXPECT_FALSE(take(2 * kMiB + 1));
  EXPECT_TRUE(take(2 * kMiB));
  first.reset();
  EXPECT_EQ(Snapshot::room(kBudget), kBudget);
  EXPECT_EQ(take(6 * kMiB)->buffer().origin(), address);
  const std::array small{take(1), take(1), take(1), take(1)};
  EXPECT_TRUE(small.back());
  EXPECT_FALSE(take(1));
}

TEST_F(OnDevice, ThereIsNoSnapshotWithoutDeviceMemory) {
  const OnGpu data(Shape::run(kKiB));
  for (const char* call : {"cuMemCreate", "cuMemAlloc", "hipMalloc", "zeMemAllocDevice"})
    gpu().control()->inject_fault(call, 1, SOFTGPU_FAIL_FOREVER, 2);
  EXPECT_FALSE(take_snapshot(data.buffer, {0, kKiB}, options(), kBudget));
  gpu().control()->clear_faults();
  EXPECT_EQ(Snapshot::room(kBudget), kBudget);
  const OnGpu on_host(Shape::run(kKiB), Memory::kHost);
  EXPECT_FALSE(take_snapshot(on_host.buffer, {0, kKiB}, options(), kBudget));
}

TEST_F(OnDevice, TheKernelConvertsBothWays) {
  using kernel::Conversion;
  for (const Conversion conversion :
       {Conversion{kernel::kSwapped, 4}, Conversion{kernel::kNarrowed | kernel::kSwapped, 8}}) {
    for (const Shape& shape : {Shape::run(80'000), Shape::rows(3000, 8, 56), Shape::irregular(30),
                               Shape::irregular(3000)}) {
      for (const Direction direction : {Direction::write, Direction::read}) {
        OnGpu data(shape);
        const Bytes size = shape.layout.size();
        const auto host = pinned(data.buffer);
        Data stored = noise(size + 1);
        std::copy_n(stored.begin() + 1, size, host->data());
        stored.erase(stored.begin());
        Bytes packed = 0;
        for (const Range block : shape.blocks) {
          kernel::move_by_hand(direction, conversion, &data.image[block.begin],
                               &stored[conversion.converted(packed)], block.size());
          packed += block.size();
        }
        Mover mover(data.buffer, direction, options(Sync::none, Automatic::yes));
        EXPECT_FALSE(mover.start_converted({0, size}, host->data() + 1, conversion));
        EXPECT_TRUE(mover.start_converted({0, 104}, host->data(), conversion));
        EXPECT_TRUE(mover.start_converted({104, size}, host->data() + conversion.converted(104),
                                          conversion));
        mover.finish();
        EXPECT_TRUE(Data(host->data(), host->data() + size) == stored) << shape.blocks.size();
        EXPECT_TRUE(data.contents() == data.image) << shape.blocks.size();
      }
    }
  }
}

// Both are beyond an Intel copy engine.
TEST_F(OnDevice, RowsMayBeFarApartAndFarIntoTheirAllocation) {
  constexpr Bytes kStart = 4 * kGiB + 8;
  const auto memory = suite::allocate(Memory::kDevice, kStart + 2 * kMiB);
  const Data image = noise(2 * kMiB);
  for (const Bytes start : {Bytes{0}, kStart}) {
    memory->upload(start, image.data(), image.size());
    for (const Shape& shape : {Shape::rows(4, 8192, 300'000), Shape::rows(4, 8192, 200'000)})
      EXPECT_TRUE(fetch(Buffer(memory->data() + start, shape.layout)) == shape.pack(image));
  }
}

// The last test: a reset destroys the streams that the others use.
TEST_F(OnDevice, ASnapshotSurvivesAResetOrSaysSo) {
  if (gpu().vendor() == "ze") GTEST_SKIP() << "Level Zero has no reset";
  const bool cuda = gpu().vendor() == "cuda";
  const auto snapshot = [] {
    const OnGpu data(Shape::run(kKiB));
    return take_snapshot(data.buffer, {0, kKiB}, options(), kBudget);
  }();
  void* library = dlopen(cuda ? "libcuda.so.1" : "libamdhip64.so", RTLD_NOW);
  void* reset = dlsym(library, cuda ? "cuDevicePrimaryCtxReset_v2" : "hipDeviceReset");
  ASSERT_EQ(cuda ? reinterpret_cast<int (*)(int)>(reset)(0) : reinterpret_cast<int (*)()>(reset)(),
            0);
  ASSERT_EQ(snapshot->intact(), cuda);
  if (cuda) {
    EXPECT_TRUE(fetch(snapshot->buffer()) == noise(kKiB));
  }
}

}  // namespace
}  // namespace gpuio

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
