// Which ranks reach the file in a collective, and where, as POSIX sees it.
#include <algorithm>
#include <cstdlib>
#include <set>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"

namespace suite {
namespace {

using Transfers = std::vector<FileSpyTransfer>;

constexpr int kBytes = 256 * kKiB;
constexpr int kStripe = 16 * kKiB;
constexpr int kStart = 5 * kStripe + 1000;

Transfers transfers_in(bool writing, const Hints& hints,
                       const Checkpoint::Views& views = Checkpoint::blocks_in_turn) {
  Checkpoint checkpoint(kBytes, views);
  checkpoint.open(hints);
  const FileSpy spy(checkpoint.scratch());
  writing ? checkpoint.write() : checkpoint.read();
  Transfers transfers = spy.transfers();
  checkpoint.expect_file();
  return transfers;
}

// The ranks on which gpuio itself, and not the MPI, read or wrote.
int aggregators(const Transfers& transfers) {
  return count_ranks(std::any_of(transfers.begin(), transfers.end(),
                                 [](const FileSpyTransfer& one) { return one.by_gpuio; }));
}

View off_the_stripes(int owner) {
  View view = Checkpoint::blocks_in_turn(owner);
  view.displacement += kStart;
  return view;
}

void expect_whole_stripes(const Transfers& writes) {
  const int64_t end = kStart + int64_t{kBytes} * ranks();
  for (const FileSpyTransfer& write : writes) {
    const int64_t last = write.offset + write.bytes;
    EXPECT_TRUE(write.offset == kStart || write.offset % kStripe == 0) << write.offset;
    EXPECT_TRUE(last == end || last % kStripe == 0) << last;
  }
}

class Aggregators : public testing::Test {
  void SetUp() override { SKIP_ON_ONE_RANK(); }
};

TEST_F(Aggregators, TheHintChoosesTheStrategy) {
  for (const bool writing : {true, false}) {
    EXPECT_GT(aggregators(transfers_in(writing, {{"gpuio_collective", "native"}})), 0);
    EXPECT_EQ(aggregators(transfers_in(writing, {{"gpuio_collective", "delegate"}})), 0);
  }
}

TEST_F(Aggregators, TheEnvironmentChoosesTheStrategyOfASmallCall) {
  const char* strategy = std::getenv("GPUIO_COLLECTIVE");
  Checkpoint checkpoint(2 * kKiB);
  checkpoint.open({});
  const FileSpy spy(checkpoint.scratch());
  checkpoint.write();
  EXPECT_EQ(aggregators(spy.transfers()) > 0, strategy && std::string(strategy) == "native");
}

TEST_F(Aggregators, AutoTakesNativeForALargeInterleavedCall) {
  for (const bool writing : {true, false})
    EXPECT_GT(aggregators(transfers_in(writing, {{"gpuio_collective", "auto"}})), 0);
}

TEST_F(Aggregators, AreSpreadOverTheNodes) {
  const int leader = leader_of_node();
  const Hints hints = native_with({{"cb_nodes", std::to_string(nodes())}});
  const bool wrote = !transfers_in(true, hints).empty();
  for (int node = 0; node < ranks(); ++node) {
    const int expected = on_any_rank(leader == node) ? 1 : 0;
    EXPECT_EQ(count_ranks(wrote && leader == node), expected) << "the node of rank " << node;
  }
}

TEST_F(Aggregators, CbNodesSetsTheirNumber) {
  for (const bool writing : {true, false}) {
    for (int asked = 1; asked <= ranks() + 1; ++asked) {
      const Hints hints = native_with({{"cb_nodes", std::to_string(asked)}});
      EXPECT_EQ(aggregators(transfers_in(writing, hints)), std::min(asked, ranks()));
    }
  }
}

TEST_F(Aggregators, RomioCbHintsForceAndForbidThem) {
  const auto apart = [](int owner) { return View{int64_t{kBytes} * owner}; };
  for (const bool writing : {true, false}) {
    const auto ranks_at_file = [&](const char* value, const Checkpoint::Views& views) {
      const Hints hints{{writing ? "romio_cb_write" : "romio_cb_read", value}, {"cb_nodes", "1"}};
      return count_ranks(!transfers_in(writing, native_with(hints), views).empty());
    };
    EXPECT_EQ(ranks_at_file("automatic", apart), ranks());
    EXPECT_EQ(ranks_at_file("enable", apart), 1);
    EXPECT_EQ(ranks_at_file("automatic", Checkpoint::blocks_in_turn), 1);
    EXPECT_EQ(ranks_at_file("disable", Checkpoint::blocks_in_turn), ranks());
  }
}

TEST_F(Aggregators, NoTransferExceedsCbBufferSize) {
  constexpr int kLimit = 50'000;
  for (const bool writing : {true, false}) {
    const Transfers transfers = transfers_in(writing, native_with(chunks_of(kLimit)));
    EXPECT_GT(aggregators(transfers), 0);
    for (const FileSpyTransfer& transfer : transfers) EXPECT_LE(transfer.bytes, kLimit);
  }
}

TEST_F(Aggregators, ReadNothingToWriteASpanWithoutHoles) {
  const Transfers transfers = transfers_in(true, native_with({}), off_the_stripes);
  EXPECT_GT(aggregators(transfers), 0);
  for (const FileSpyTransfer& transfer : transfers) EXPECT_TRUE(transfer.writes);
}

TEST_F(Aggregators, WriteWholeStripes) {
  const Hints hints = native_with({{"striping_unit", std::to_string(kStripe)},
                                   {"cb_nodes", "2"},
                                   {"cb_buffer_size", "130000"}});
  const Transfers writes = transfers_in(true, hints, off_the_stripes);
  EXPECT_EQ(aggregators(writes), 2);
  expect_whole_stripes(writes);
}

TEST_F(Aggregators, ShareNoServer) {
  constexpr int kServers = 4;
  const Hints hints = native_with({{"striping_unit", std::to_string(kStripe)},
                                   {"striping_factor", std::to_string(kServers)},
                                   {"cb_nodes", "2"}});
  const Transfers writes = transfers_in(true, hints, off_the_stripes);
  EXPECT_EQ(aggregators(writes), 2);
  expect_whole_stripes(writes);
  std::set<int64_t> servers;
  for (const FileSpyTransfer& write : writes) {
    for (int64_t at = write.offset; at < write.offset + write.bytes; at += kStripe)
      servers.insert(at / kStripe % kServers);
  }
  for (int server = 0; server < kServers; ++server)
    EXPECT_EQ(count_ranks(servers.count(server) > 0), 1) << "writers to server " << server;
}

}  // namespace
}  // namespace suite
