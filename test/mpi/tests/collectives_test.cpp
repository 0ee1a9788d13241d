// Collective calls whose ranks differ.
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

namespace suite {
namespace {

bool collective(const Call& call) { return call.collective; }
bool collective_with_own_view(const Call& call) { return call.collective && !call.shared(); }

// Changes the part of the first rank, which is the usual aggregator, and then of the last.
template <class Change>
void check_with_odd_rank(const Call& call, Change change) {
  const Part part{MPI_INT, 1000};
  for (const int odd : {0, ranks() - 1}) {
    Scenario apart = in_rank_order(call, part, chunks_of(1500));
    change(apart.parts[odd]);
    apart.place_in_rank_order();
    check(apart);
    if (call.shared()) continue;
    Scenario mixed = interleaved(call, part, 40, chunks_of(1500));
    change(mixed.parts[odd]);
    check(mixed);
  }
}

TEST(Collectives, OneRankPassesNull) {
  for (const Call& call : calls_where(collective)) {
    check_with_odd_rank(call, [](Part& part) {
      part.count = 0;
      part.null_buffer = true;
    });
  }
}

TEST(Collectives, OneRankHasAnEmptyFiletype) {
  for (const Call& call : calls_where(collective_with_own_view)) {
    check_with_odd_rank(call, [](Part& part) {
      part.count = 0;
      part.view.filetype = make.contiguous(0, MPI_BYTE);
    });
  }
}

TEST(Collectives, OneRankPassesHostMemory) {
  for (const Call& call : calls_where(collective))
    check_with_odd_rank(call, [](Part& part) { part.memory = Memory::kHost; });
}

TEST(Collectives, OneRankPassesFarLess) {
  for (const Call& call : calls_where(collective))
    check_with_odd_rank(call, [](Part& part) { part.count = 3; });
}

TEST(Collectives, RanksReadTheSameBytes) {
  for (const Call& call : calls_where(collective_with_own_view)) {
    if (call.writes) continue;
    for (const View& view : {View{}, interleaved_view(0, 24)}) {
      check({call, std::vector<Part>(ranks(), {MPI_INT, 1000, Memory::kDevice, view}),
             chunks_of(1500)});
    }
  }
}

TEST(Collectives, CheckpointOfAFieldWithGhostCells) {
  const Type interior =
      make.subarray({20, 22, 28}, {16, 18, 24}, {2, 2, 2}, MPI_ORDER_C, MPI_DOUBLE);
  for (const Call& call : calls_named({"write_all", "read_all"})) {
    Scenario scenario{call, std::vector<Part>(ranks(), {interior, 1}), chunks_of(16 * kKiB)};
    for (int64_t owner = 0; owner < ranks(); ++owner) {
      scenario.parts[owner].view = {0, MPI_DOUBLE,
                                    make.subarray({16, 18, int64_t{24} * ranks()}, {16, 18, 24},
                                                  {0, 0, 24 * owner}, MPI_ORDER_C, MPI_DOUBLE)};
    }
    check(scenario);
  }
}

// The deadline only turns a hang into a failure.
bool arrives(MPI_Request* request) {
  constexpr double kPatience = 20;
  int done = 0;
  for (const double start = MPI_Wtime(); !done && MPI_Wtime() - start < kPatience;)
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

TEST(Collectives, ANonblockingOneStartsWithoutItsPeers) {
  SKIP_ON_ONE_RANK();
  constexpr int kBytes = 4000;
  for (const Call& call :
       calls_where([](const Call& call) { return call.collective && call.nonblocking(); })) {
    SCOPED_TRACE(call.name);
    const Bytes old_file = noise(size_t{kBytes} * ranks(), 0);
    const Bytes data = noise(kBytes, 1 + rank());
    const auto buffer = buffer_holding(data);
    const Scratch scratch(old_file);
    File file(scratch, chunks_of(1500));
    const View view = interleaved_view(rank(), 40);
    SUITE_MPI(MPI_File_set_view(file, view.displacement, MPI_BYTE, view.filetype.handle(), "native",
                                MPI_INFO_NULL));

    // Each rank starts only when the one before it has returned from its own start.
    MPI_Request turn = MPI_REQUEST_NULL;
    if (rank() > 0) MPI_Irecv(nullptr, 0, MPI_BYTE, rank() - 1, 0, MPI_COMM_WORLD, &turn);
    EXPECT_TRUE(arrives(&turn)) << "the previous rank is still inside its start";
    Transfer transfer(call, {file, 0, buffer->data(), kBytes, MPI_BYTE});
    if (rank() + 1 < ranks()) MPI_Send(nullptr, 0, MPI_BYTE, rank() + 1, 0, MPI_COMM_WORLD);
    MPI_Wait(&turn, MPI_STATUS_IGNORE);

    EXPECT_MPI_SUCCESS(transfer.finish().error);
    file.close();
    const Bytes expected = call.writes ? data : gather(old_file, 0, view.locate(0, kBytes));
    EXPECT_BYTES(contents(*buffer), expected);
    EXPECT_BYTES(gather(scratch.contents(), 0, view.locate(0, kBytes)), expected);
    if (on_any_rank(HasFailure())) return;
  }
}

}  // namespace
}  // namespace suite
