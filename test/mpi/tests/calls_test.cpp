// What must hold for each of the data-access calls.
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

namespace suite {
namespace {

Part strided_ints() { return {make.vector(50, 3, 5, MPI_INT), 4}; }

View strided_view() { return {12, MPI_INT, make.resized(make.vector(3, 2, 4, MPI_INT), 0, 52)}; }

bool reads(const Call& call) { return !call.writes; }

TEST(Calls, AreAllListed) { EXPECT_EQ(all_calls().size(), MPI_VERSION >= 4 ? 56U : 28U); }

TEST(Calls, MoveContiguousDataInManyChunks) {
  for (const Call& call : all_calls())
    check(in_rank_order(call, {MPI_DOUBLE, 5001}, chunks_of(4096)));
}

TEST(Calls, CreateTheFileTheyWrite) {
  for (const Call& call : calls_where([](const Call& call) { return call.writes; })) {
    Scenario scenario = in_rank_order(call, {opaque_block(1001), 1200});
    scenario.file_size = 0;
    check(scenario);
  }
}

TEST(Calls, MoveStridedMemoryThroughAStridedView) {
  Part part = strided_ints();
  part.view = strided_view();
  part.offset = 5;
  for (const Call& call : all_calls()) check(in_rank_order(call, part, chunks_of(501)));
}

TEST(Calls, MoveInterleavedBlocks) {
  for (const Call& call : calls_where([](const Call& call) { return !call.shared(); })) {
    check(interleaved(call, strided_ints(), 40, chunks_of(501)));
  }
}

TEST(Calls, KeepAnEtypeLargerThanTheChunkWhole) {
  const Type record = make.contiguous(125, MPI_DOUBLE);
  const Part part{record, 5, Memory::kDevice, {0, record, make.resized(record, 0, 2000)}, 1};
  for (const Call& call : all_calls()) check(in_rank_order(call, part, chunks_of(300)));
}

TEST(Calls, WorkInAtomicModeAndWithoutAStatus) {
  for (const Call& call : all_calls()) {
    Scenario scenario = in_rank_order(call, strided_ints(), chunks_of(501));
    scenario.atomic = true;
    scenario.with_status = false;
    check(scenario);
  }
}

TEST(Calls, OutliveTheirDatatype) {
  Part part = strided_ints();
  part.frees_type_early = true;
  for (const Call& call :
       calls_where([](const Call& call) { return call.completion != Completion::kBlocking; })) {
    for (const bool external32 : {false, true}) {
      Scenario scenario = call.shared() ? in_rank_order(call, part) : interleaved(call, part, 40);
      scenario.external32 = external32;
      check(scenario);
    }
  }
}

TEST(Calls, CountNothingForCountZero) {
  for (const Call& call : all_calls()) check(in_rank_order(call, {MPI_INT, 0}));
}

TEST(Calls, CountNothingForOneInstanceOfAnEmptyType) {
  for (const Call& call : all_calls()) check(in_rank_order(call, {make.contiguous(0, MPI_INT), 1}));
}

TEST(Calls, StopAtTheEndOfTheFile) {
  for (const Call& call : calls_where(reads)) {
    for (Part part : {Part{MPI_INT, 600}, strided_ints()}) {
      for (const View& view : {View{0, MPI_INT, MPI_INT}, strided_view()}) {
        part.view = view;
        Scenario scenario = in_rank_order(call, part, chunks_of(501));
        // With several ranks the first gets all it asks for, and the last only some.
        scenario.file_size = scenario.end_of_parts() - 1000;
        check(scenario);
      }
    }
  }
}

TEST(Calls, ReadNothingBeyondTheEndOfTheFile) {
  for (const Call& call : calls_where(reads)) {
    Part part = strided_ints();
    part.offset = 100;
    Scenario scenario = in_rank_order(call, part);
    scenario.file_size = 40;
    check(scenario);
  }
}

}  // namespace
}  // namespace suite
