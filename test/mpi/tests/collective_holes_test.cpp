// Collective calls whose ranks leave parts of the file out, or reach beyond it.
#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

namespace suite {
namespace {

void check_holes(int bytes, const Checkpoint::Views& views) {
  for (const Hints& hints : {Hints{}, chunks_of(48 * kKiB)}) {
    Checkpoint checkpoint(bytes, views);
    checkpoint.open(hints);
    checkpoint.read();
    checkpoint.write();
    checkpoint.file().close();
    checkpoint.expect_file();
  }
}

void check_hole_after_each_block(int block, int64_t hole, int blocks) {
  SCOPED_TRACE("blocks of " + std::to_string(block) + ", holes of " + std::to_string(hole));
  const int64_t pitch = block + hole;
  check_holes(block * blocks, [&](int owner) {
    return View{owner * pitch, MPI_BYTE, make.resized(opaque_block(block), 0, ranks() * pitch)};
  });
}

TEST(Collectives, DenseHolesKeepTheirBytes) {
  check_hole_after_each_block(7, 1, 5000);
  check_hole_after_each_block(64, 64, 600);
}

TEST(Collectives, SparseHolesKeepTheirBytes) {
  check_hole_after_each_block(100, 70'001, 6);
  check_hole_after_each_block(40'000, 1, 3);
}

// The ranks' bytes add up to the span, as they would with no hole.
TEST(Collectives, AnOverlapDoesNotHideAHoleOfTheSameSize) {
  SKIP_ON_ONE_RANK();
  constexpr int kHalf = 128;
  constexpr int kOverlap = 16;
  check_holes(200 * 2 * kHalf, [](int owner) {
    const int64_t start = int64_t{owner} * 2 * kHalf;
    const int64_t early = owner == ranks() - 1 ? kOverlap : 0;
    const Type halves = make.hindexed_block(1, {0, early + kHalf}, opaque_block(kHalf));
    return View{start - early, MPI_BYTE, make.resized(halves, 0, int64_t{ranks()} * 2 * kHalf)};
  });
}

TEST(Collectives, ReadsStopAtTheEndOfTheFile) {
  for (const Call& call : calls_named({"read_all", "read_at_all_begin"})) {
    for (const int size : {0, 12, 40, 3004, 4000 * ranks() - 4}) {
      Scenario scenario = interleaved(call, {MPI_INT, 1000}, 40, chunks_of(1500));
      scenario.file_size = size;
      check(scenario);
    }
  }
}

TEST(Collectives, WritesExtendTheFileToTheLastByteAndNoFurther) {
  for (const int size : {0, 3004}) {
    Scenario scenario = interleaved(call_named("write_all"), {MPI_INT, 1000}, 40, chunks_of(1500));
    scenario.parts.back().count = 333;
    scenario.file_size = size;
    check(scenario);
  }
}

}  // namespace
}  // namespace suite
