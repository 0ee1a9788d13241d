// Transfers of 2.25 GiB, which overflow an int and a single write(2).
#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/pattern.h"

namespace suite {
namespace {

constexpr MPI_Count kBytes = MPI_Count{2304} * kMiB;
constexpr int kDoubles = kBytes / sizeof(double);

void check_large(const char* write, const char* read, MPI_Count count, MPI_Datatype type) {
  const PageMap in_order = [](uint64_t page) { return page; };
  const auto buffer = allocate(Memory::kDevice, kBytes);
  const Scratch scratch({}, MPI_COMM_SELF);
  for (const Call& call : calls_named({write, read})) {
    SCOPED_TRACE(call.name);
    fill_pages(
        *buffer, call.writes ? in_order : [](uint64_t) { return UINT64_MAX; });
    const File file(scratch);
    const Outcome outcome = perform(call, {file, 0, buffer->data(), count, type});
    EXPECT_MPI_SUCCESS(outcome.error);
    EXPECT_EQ(outcome.bytes(), kBytes);
    if (call.position != Position::kExplicit) {
      EXPECT_EQ(call.shared() ? file.shared_position() : file.position(), kBytes);
    }
  }
  EXPECT_EQ(scratch.size(), size_t{kBytes});
  EXPECT_EQ(wrong_pages(scratch), 0U);
  EXPECT_EQ(wrong_pages(*buffer, in_order), 0U);
}

TEST(Large, AsDoubles) { check_large("write", "read_at_all", kDoubles, MPI_DOUBLE); }

TEST(Large, AsOneElement) {
  MPI_Datatype whole = MPI_DATATYPE_NULL;
  SUITE_MPI(MPI_Type_contiguous(kDoubles, MPI_DOUBLE, &whole));
  SUITE_MPI(MPI_Type_commit(&whole));
  check_large("write_all", "iread", 1, whole);
  MPI_Type_free(&whole);
}

TEST(Large, AsBytesThroughTheLargeCountCalls) {
  SKIP_WITHOUT_LARGE_COUNTS();
  check_large("write_at_c", "read_ordered_c", kBytes, MPI_BYTE);
}

TEST(Large, ThroughTheSharedPointer) {
  check_large("write_shared", "read_shared", kDoubles, MPI_DOUBLE);
}

TEST(Large, InANonblockingCollective) {
  check_large("iwrite_at_all", "iread_all", kDoubles, MPI_DOUBLE);
}

}  // namespace
}  // namespace suite
