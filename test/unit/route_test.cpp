// Tables of facts, and the routes that they must give.
#include <gtest/gtest.h>

#include <functional>

#include "policy/collective_route.hpp"

namespace gpuio {
namespace {

TEST(Route, TheRanksOfANodeShareItsRequests) {
  const Settings settings;
  Hints hints;
  hints.cb_buffer_size = 256 * kMiB;
  for (const auto& [ranks, depth] : {std::pair{1, 8}, {12, 5}, {16, 4}, {32, 2}, {128, 2}}) {
    Facts facts{settings, hints, {FileSystem::lustre, {kMiB, 160}, ranks}};
    facts.size = 1024 * kMiB;
    EXPECT_EQ(choose(facts).posix.depth, depth) << ranks << " ranks";
  }
}

std::string text_of(const Route& route) {
  std::string text =
      std::array{"mpi", "mpi_shared", "posix", "none"}.at(static_cast<int>(route.store));
  for (const auto& [holds, word] : {std::pair{route.background, " background"},
                                    {route.whole, " whole"},
                                    {route.locks, " atomic"},
                                    {route.posix.direct, " direct"},
                                    {route.posix.locks, " locks"},
                                    {route.posix.maps_runs_from != kNoLimit, " maps"}}) {
    if (holds) text += word;
  }
  return text;
}

// Each row changes a blocking write of 64 MiB with holes, from device memory to a local disk.
TEST(Route, OfOneRank) {
  const auto on = [](FileSystem system) { return [=](Facts& f) { f.storage.system = system; }; };
  const auto nonblocking = [](Facts& f) { f.call.nonblocking = f.call.can_end_later = true; };
  const auto atomic = [](Facts& f) { f.atomic = true; };
  const auto small = [](Facts& f) { f.size = 4 * kKiB; };
  const auto on_host = [](Facts& f) { f.on_host = true; };
  const auto read = [](Facts& f) { f.direction = Direction::read; };
  const auto plain = [](Bytes size) {
    return [=](Facts& f) { f.size = f.mean_run = size, f.holes = false; };
  };
  const std::vector<std::pair<std::vector<std::function<void(Facts&)>>, const char*>> rows{
      {{}, "posix maps"},
      {{on_host}, "posix maps"},
      {{on(FileSystem::lustre)}, "posix"},
      {{on(FileSystem::lustre), plain(2 * kMiB)}, "posix direct"},
      {{on(FileSystem::lustre), plain(2 * kMiB - 1)}, "posix"},
      {{on(FileSystem::lustre), plain(8 * kMiB), read}, "posix direct"},
      {{on(FileSystem::lustre), plain(8 * kMiB - 1), read}, "posix"},
      {{on(FileSystem::lustre), [](Facts& f) { f.mean_run = 4 * kMiB; }}, "posix direct"},
      {{on(FileSystem::gpfs), plain(kGiB)}, "posix"},
      {{on(FileSystem::cached)}, "posix"},
      {{on(FileSystem::nfs)}, "posix locks"},
      {{on(FileSystem::nfs), atomic}, "posix atomic"},
      {{on(FileSystem::mpi_only)}, "mpi"},
      {{on(FileSystem::mpi_only), nonblocking}, "mpi"},
      {{on(FileSystem::mpi_only), atomic}, "mpi whole"},
      {{on(FileSystem::mpi_only), [](Facts& f) { f.misplaced = true; }}, "none"},
      {{nonblocking}, "posix background maps"},
      {{nonblocking, atomic}, "posix atomic maps"},
      {{nonblocking, small}, "posix background maps"},
      {{nonblocking, small, on_host}, "posix maps"},
      {{nonblocking, small, [](Facts& f) { f.device_idle = true; }}, "posix maps"},
      {{nonblocking, small, on_host, [](Facts& f) { f.tied = true; }}, "posix background maps"},
      {{atomic, [](Facts& f) { f.mpi_runs_beside = true; }}, "mpi whole maps"},
      {{[](Facts& f) { f.reachable = false; }}, "mpi maps"},
      {{[](Facts& f) { f.call.at_shared_pointer = true; }}, "mpi_shared whole maps"},
  };
  Settings settings;
  settings.background = true;
  const Hints hints;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Facts facts{settings, hints, {FileSystem::local, {}, 1}};
    facts.size = 64 * kMiB;
    facts.mean_run = 512;
    facts.holes = true;
    for (const auto& change : rows[row].first) change(facts);
    EXPECT_EQ(text_of(choose(facts)), rows[row].second) << "row " << row;
  }
}

std::string text_of(const CollectiveRoute& route) {
  std::string text = std::array{"alone", "two-phase", "delegate"}.at(static_cast<int>(route.way));
  for (const auto& [holds, word] : {std::pair{route.deferred, " deferred"},
                                    {route.background, " background"},
                                    {route.plans, " plans"},
                                    {route.verdict, " verdict"},
                                    {route.refreshes, " refreshes"}}) {
    if (holds) text += word;
  }
  return text;
}

// Each row changes a blocking write of narrow interleaved pieces, by 8 ranks on 2 nodes, to Lustre.
TEST(Route, OfACollective) {
  using Change = std::function<void(CollectiveFacts&, Survey&)>;
  const auto set = [](bool Survey::*flag, bool value = true) -> Change {
    return [=](CollectiveFacts&, Survey& all) { all.*flag = value; };
  };
  const auto on = [](FileSystem system) -> Change {
    return [=](CollectiveFacts& facts, Survey&) { facts.storage.system = system; };
  };
  const auto as = [](gpuio_manner manner) -> Change {
    return [=](CollectiveFacts& facts, Survey&) { facts.manner = manner; };
  };
  const Change read = [](CollectiveFacts& facts, Survey&) { facts.direction = Direction::read; };
  const Change wide = [](CollectiveFacts&, Survey& all) {
    all.narrow = all.holes = false;
    all.most_runs = 1;
  };
  const Change far_apart = [](CollectiveFacts&, Survey& all) {
    all.holes = false;
    all.most_runs = 1;
    all.all_bytes = 8 * (all.most_bytes = 400 * kKiB);
  };
  const Change buffered = [](CollectiveFacts&, Survey& all) { all.direct = Automatic::no; };
  const Change polled = [](CollectiveFacts& facts, Survey&) { facts.works_in_background = false; };
  const Change delegate = [](CollectiveFacts&, Survey& all) { all.strategy = Strategy::delegate; };
  const Change declined = [](CollectiveFacts& facts, Survey&) { facts.declined = "no memory"; };
  const Change holds = set(&Survey::cannot_hold, false);
  const std::vector<std::pair<std::vector<Change>, const char*>> rows{
      {{}, "two-phase verdict"},
      {{set(&Survey::staged, false)}, "two-phase verdict"},
      {{set(&Survey::irregular)}, "two-phase plans verdict"},
      {{read}, "two-phase plans verdict"},
      {{wide}, "alone verdict"},
      {{wide, set(&Survey::staged, false)}, "alone"},
      {{wide, set(&Survey::off_stripes)}, "two-phase verdict"},
      {{far_apart}, "two-phase verdict"},
      {{far_apart, read}, "alone verdict"},
      {{far_apart, [](CollectiveFacts& facts, Survey&) { facts.nodes = 1; }}, "alone verdict"},
      {{wide, buffered}, "two-phase verdict"},
      {{wide, buffered, read}, "alone verdict"},
      {{wide, buffered, on(FileSystem::gpfs)}, "alone verdict"},
      {{wide, set(&Survey::forced)}, "two-phase verdict"},
      {{set(&Survey::forbidden)}, "alone verdict"},
      {{set(&Survey::backwards)}, "alone verdict"},
      {{as(GPUIO_NONBLOCKING)}, "two-phase plans verdict"},
      {{as(GPUIO_SPLIT)}, "two-phase background plans verdict"},
      {{as(GPUIO_SPLIT), polled}, "two-phase verdict"},
      {{holds, set(&Survey::defers)}, "two-phase deferred plans verdict"},
      {{holds, set(&Survey::defers), as(GPUIO_SPLIT)}, "two-phase deferred plans verdict"},
      {{on(FileSystem::nfs)}, "two-phase plans verdict refreshes"},
      {{on(FileSystem::cached)}, "two-phase plans verdict refreshes"},
      {{on(FileSystem::ceph)}, "two-phase verdict"},
      {{on(FileSystem::mpi_only)}, "delegate verdict"},
      {{on(FileSystem::mpi_only), as(GPUIO_NONBLOCKING)}, "alone verdict"},
      {{on(FileSystem::mpi_only), set(&Survey::uncuttable)}, "alone verdict"},
      {{set(&Survey::atomic)}, "delegate verdict"},
      {{set(&Survey::converted), read}, "delegate plans verdict"},
      {{delegate}, "delegate verdict"},
      {{delegate, on(FileSystem::cached)}, "delegate plans verdict refreshes"},
      {{delegate, as(GPUIO_NONBLOCKING)}, "two-phase plans verdict"},
      {{declined}, "delegate verdict"},
      {{declined, as(GPUIO_NONBLOCKING)}, "alone verdict"},
  };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Survey all;
    all.span = {0, all.longest_span = kGiB};
    all.all_bytes = kGiB;
    all.most_bytes = kGiB / 8;
    all.most_runs = kMiB;
    all.first_rank = 0;
    all.last_rank = 7;
    all.holes = all.narrow = all.staged = all.cannot_hold = true;
    all.buffer = all.mpi_round = 16 * kMiB;
    CollectiveFacts facts{
        all, {FileSystem::lustre, {kMiB, 4}, 4}, Direction::write, GPUIO_BLOCKING, 8, 2};
    for (const Change& change : rows[row].first) change(facts, all);
    EXPECT_EQ(text_of(choose(facts)), rows[row].second) << "row " << row;
  }
}

// 32 nodes of 8 ranks, and a file on 4 targets.
TEST(Route, OnLustreOnlyWritesIntoTheCacheAreLimitedByTheStripes) {
  struct Row {
    Direction direction;
    Bytes bytes;
    Bytes span;
    Automatic setting;
    int aggregators;
    bool direct;
  };
  constexpr auto kWrite = Direction::write;
  constexpr auto kAuto = Automatic::automatic;
  for (const Row& row :
       {Row{kWrite, kGiB, kGiB, kAuto, 128, true}, Row{kWrite, kGiB, kGiB, Automatic::no, 4, false},
        Row{kWrite, kGiB, 2 * kGiB, kAuto, 4, false}, Row{kWrite, kMiB, kMiB, kAuto, 4, false},
        Row{Direction::read, kGiB, kGiB, kAuto, 128, true},
        Row{Direction::read, kGiB, kGiB, Automatic::no, 128, false}}) {
    Survey all;
    all.span = {0, all.longest_span = row.span};
    all.all_bytes = row.bytes;
    all.most_bytes = row.bytes / 256;
    all.most_runs = 16;
    all.holes = all.narrow = all.cannot_hold = true;
    all.direct = row.setting;
    all.buffer = 16 * kMiB;
    const CollectiveRoute route =
        choose({all, {FileSystem::lustre, {kMiB, 4}, 8}, row.direction, GPUIO_BLOCKING, 256, 32});
    EXPECT_EQ(route.demand.aggregators, row.aggregators);
    EXPECT_EQ(route.store.direct, row.direct);
    EXPECT_LE(route.demand.window * route.demand.slots * divide_up(row.aggregators, 32), 48 * kMiB);
  }
}

}  // namespace
}  // namespace gpuio
