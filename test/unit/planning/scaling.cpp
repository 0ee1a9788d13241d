// Prints what planning one collective write costs a rank, against the number of ranks.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>

#include "unit/planning/heap.hpp"
#include "unit/planning/parties.hpp"

namespace gpuio::planning {
namespace {

constexpr Bytes kSide = 128;
constexpr std::array<std::array<int, 3>, 5> kGrids{
    {{10, 10, 10}, {16, 16, 16}, {20, 20, 25}, {32, 32, 32}, {40, 50, 50}}};

double median_milliseconds(const std::function<void()>& work) {
  std::array<double, 5> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void print_row(const char* party, int ranks, const std::function<Traffic()>& play) {
  Traffic traffic;
  const std::size_t heap = peak_heap_bytes([&] { traffic = play(); });
  const auto number = [](Bytes value) { return static_cast<long long>(value); };
  std::printf("%-11s %7d %8.2f %9zu %8lld %14lld %9lld %11lld\n", party, ranks,
              median_milliseconds(play), (heap + 1023) / 1024, number(traffic.layouts),
              number(traffic.layout_bytes), number(traffic.messages),
              number(traffic.most_in_a_round));
}

void print_table(const char* title, StorageTraits storage, Automatic direct) {
  std::printf("\n%s\n%-11s %7s %8s %9s %8s %14s %9s %11s\n", title, "party", "ranks", "ms",
              "heap KiB", "layouts", "metadata bytes", "messages", "most/round");
  for (const auto& grid : kGrids) {
    const Decomposition array{grid, kSide, direct};
    const twophase::Plan plan = array.plan(storage);
    const int aggregator = plan.domains.aggregators / 2;
    const twophase::Share share = array.share_of(array.ranks() / 2);
    const auto from_node = outbox_inbox(array, share.leader);
    const auto from_all = aggregator_inbox(array, plan, aggregator);

    print_row("every rank", array.ranks(), [&] {
      Traffic traffic;
      const twophase::Plan own = array.plan(storage);
      traffic.layout_bytes = static_cast<Bytes>(own.aggregators.size() * sizeof(Bytes));
      return traffic;
    });
    print_row("member", array.ranks(), [&] { return play_member(plan, share); });
    print_row("outbox", array.ranks(), [&] { return play_outbox(plan, from_node); });
    print_row("aggregator", array.ranks(),
              [&] { return play_aggregator(plan, aggregator, from_all); });
    if (storage.stripes.size == 0) continue;
    const Requests all = requests_of(plan, array.size(), storage.stripes);
    std::cout << "  " << plan.domains.aggregators << " aggregators make " << all.count
              << " requests of " << all.smallest / kKiB << " to " << all.largest / kKiB << " KiB, "
              << all.unaligned << " unaligned; most writers of a stripe "
              << all.most_writers_of_a_stripe << ", of a target " << all.most_writers_of_a_target
              << '\n';
  }
}

}  // namespace
}  // namespace gpuio::planning

int main() {
  std::puts(
      "One collective write of 128^3 doubles a rank, 8 ranks a node; the middle party of each "
      "kind.\n"
      "every rank: builds the plan, and joins one Allreduce of a number for each aggregator.\n"
      "layouts: messages of metadata, once a call. messages: of data, between nodes.");
  using gpuio::Automatic;
  using gpuio::planning::print_table;
  const auto lustre = gpuio::planning::lustre(gpuio::kMiB, 160);
  print_table("Lustre, stripes of 1 MiB on 160 targets", lustre, Automatic::automatic);
  print_table("The same with gpuio_direct=false", lustre, Automatic::no);
}
