#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "unit/planning/parties.hpp"

namespace gpuio::planning {
namespace {

using twophase::Plan;

// Which window each cell of the file travels in, according to one kind of party.
class Ledger {
 public:
  explicit Ledger(const Decomposition& array) : array_(array), tickets_(array.size() / kCell) {}

  const std::vector<Bytes>& tickets() const { return tickets_; }

  StepVisitor recorder() {
    return [this, last = Bytes{0}](const twophase::Step& step) mutable {
      EXPECT_GT(step.ticket, last) << "parties that go in different orders can deadlock";
      last = step.ticket;
      for (const twophase::Portion& portion : step.portions) record(step, portion);
    };
  }

 private:
  void record(const twophase::Step& step, const twophase::Portion& portion) {
    for (Bytes packed = portion.packed.begin; packed < portion.packed.end; packed += kCell) {
      const Bytes offset = portion.share->places.offset_of(packed);
      ASSERT_TRUE(step.window.contains({offset, offset + kCell})) << offset;
      ASSERT_EQ(owner_of(offset / kCell), portion.share->rank) << offset;
      ASSERT_EQ(std::exchange(tickets_.at(offset / kCell), step.ticket), 0) << "twice: " << offset;
    }
  }

  Bytes owner_of(Bytes cell) const {
    const Bytes columns = array_.grid[2] * array_.side;
    const Bytes rows = array_.grid[1] * array_.side;
    const Bytes x = cell % columns / array_.side;
    const Bytes y = cell / columns % rows / array_.side;
    const Bytes z = cell / columns / rows / array_.side;
    return (z * array_.grid[1] + y) * array_.grid[2] + x;
  }

  Decomposition array_;
  std::vector<Bytes> tickets_;
};

void expect_every_cell_once(const Decomposition& array, const Plan& plan) {
  Ledger members(array);
  Ledger nodes(array);
  Ledger aggregators(array);
  for (int rank = 0; rank < array.ranks(); ++rank) {
    const twophase::Share share = array.share_of(rank);
    play_member(plan, share, members.recorder());
    // An outbox leaves out what stays on its node.
    play_member(plan, share, [&, record = nodes.recorder()](const twophase::Step& step) {
      if (plan.aggregators[step.aggregator].leader == share.leader) record(step);
    });
    if (rank == share.leader) play_outbox(plan, outbox_inbox(array, rank), nodes.recorder());
  }
  for (int aggregator = 0; aggregator < plan.domains.aggregators; ++aggregator) {
    play_aggregator(plan, aggregator, aggregator_inbox(array, plan, aggregator),
                    aggregators.recorder());
  }
  EXPECT_EQ(std::count(members.tickets().begin(), members.tickets().end(), 0), 0)
      << "cells left out";
  EXPECT_TRUE(nodes.tickets() == members.tickets());
  EXPECT_TRUE(aggregators.tickets() == members.tickets());
}

TEST(Planning, EverySideSchedulesEveryByteOnceAndInTheSameWindow) {
  const Decomposition array{{3, 5, 7}, 6};
  const std::vector<std::pair<Bytes, Bytes>> stripings{{0, 0}, {1000, 0}, {512, 4}, {8192, 3}};
  for (const auto& [unit, factor] : stripings) {
    for (const Bytes cb_nodes : {0, 1, 5, 200}) {
      for (const Direction direction : {Direction::write, Direction::read}) {
        SCOPED_TRACE(testing::Message() << "stripes " << unit << " x " << factor << ", cb_nodes "
                                        << cb_nodes << ", read " << (direction == Direction::read));
        Survey all = array.survey();
        all.cb_nodes = cb_nodes;
        all.buffer = Bytes{2400} * kOpenWindows;
        const auto system = direction == Direction::write ? FileSystem::lustre : FileSystem::local;
        expect_every_cell_once(array, array.plan(all, {system, {unit, factor}}, direction));
      }
    }
  }
}

// The traffic of a member, an outbox and an aggregator.
std::array<Traffic, 3> traffic_in(const Decomposition& array, bool striped) {
  const Plan plan = array.plan(striped ? lustre(kMiB, 64) : kPageCache);
  const twophase::Share share = array.share_of(array.ranks() / 2);
  const int aggregator = plan.domains.aggregators / 2;
  return {play_member(plan, share), play_outbox(plan, outbox_inbox(array, share.leader)),
          play_aggregator(plan, aggregator, aggregator_inbox(array, plan, aggregator))};
}

void expect_modest_traffic(const Decomposition& array, Bytes most_in_a_round) {
  // The rows of one cube, as offsets and lengths, would take 256 KiB.
  constexpr Bytes kLargestLayout = 512;
  for (const bool striped : {false, true}) {
    for (const Traffic& traffic : traffic_in(array, striped)) {
      EXPECT_GT(traffic.largest_layout, 0);
      EXPECT_LE(traffic.largest_layout, kLargestLayout);
      EXPECT_GT(traffic.most_in_a_round, 0);
      EXPECT_LE(traffic.most_in_a_round, most_in_a_round);
    }
  }
}

TEST(Planning, AThousandRanksSendSmallLayoutsAndFewMessagesARound) {
  expect_modest_traffic({{10, 10, 10}, 128}, 100);
}

TEST(Planning, AHundredTimesTheRanksKeepTheLayoutLimitAndTalkToUnderOnePerCent) {
  expect_modest_traffic({{40, 50, 50}, 128}, 1000);
}

TEST(Planning, AnAggregatorHearsOnlyFromTheRanksWhoseBytesLieInItsStretch) {
  const Decomposition array{{40, 50, 50}, 128};
  const Plan plan = array.plan(lustre(kMiB, 1));
  EXPECT_EQ(plan.domains.aggregators, array.ranks() / kRanksPerNode);
  // Its 128 MiB are 21 rows of 50 cubes, and it may share one at each end.
  EXPECT_LE(aggregator_inbox(array, plan, plan.domains.aggregators / 2).size(), 23U * 50);
}

TEST(Planning, ANodesAggregatorsReachBothSocketsHoweverItsRanksAreBound) {
  const Plan plan = Decomposition{{2, 2, 4}, 128}.plan(lustre(kMiB, 1));
  std::vector<int> ranks;
  for (const Plan::Aggregator& aggregator : plan.aggregators) ranks.push_back(aggregator.rank);
  EXPECT_EQ(ranks, (std::vector{0, 3, 4, 7, 8, 11, 12, 15}));
}

TEST(Planning, InTheCacheNoStripeOrTargetHasTwoWritersAndOnlyTheEndIsUnaligned) {
  for (const auto& grid : {std::array{1, 1, 2}, {3, 5, 7}, {20, 20, 25}}) {
    const Decomposition array{grid, 45, Automatic::no};
    for (const StorageTraits storage :
         {lustre(kMiB, 160), lustre(4 * kMiB, 7), lustre(704 * kKiB, 1),
          StorageTraits{FileSystem::gpfs, {8 * kMiB, 0}}}) {
      SCOPED_TRACE(testing::Message() << array.ranks() << " ranks, " << storage.stripes.count);
      const Requests requests = requests_of(array.plan(storage), array.size(), storage.stripes);
      EXPECT_EQ(requests.most_writers_of_a_stripe, 1);
      EXPECT_TRUE(storage.stripes.count == 0 || requests.most_writers_of_a_target == 1);
      EXPECT_LE(requests.unaligned, 1);
    }
  }
}

}  // namespace
}  // namespace gpuio::planning

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
