#include "collective/native/native.hpp"

#include <sched.h>

#include <algorithm>

#include "collective/native/aggregator.hpp"
#include "collective/native/gpu_aware.hpp"
#include "collective/native/member.hpp"
#include "collective/native/outbox.hpp"
#include "collective/native/shares.hpp"
#include "layout/wire.hpp"
#include "support/insist.hpp"

namespace gpuio::native {
namespace {

// An irregular view is a list however it is sent, and its aggregators must hold it.
constexpr Bytes kMostWordsPerAggregator = 2 * kMiB;

bool sends_directly(const Job& job) {
  const Device* device = job.buffer().device();
  const Automatic setting = job.setup().settings.gpu_aware;
  if (setting != Automatic::automatic) return setting == Automatic::yes;
  return device == nullptr || mpi_takes_pointers_of(device->traits().api);
}

std::optional<int> seat_of(const Plan& plan, int rank) {
  const auto found = std::find_if(plan.seats.begin(), plan.seats.end(),
                                  [&](const Plan::Seat& seat) { return seat.rank == rank; });
  if (found == plan.seats.end()) return std::nullopt;
  return static_cast<int>(found - plan.seats.begin());
}

std::nullopt_t decline(const char* why) {
  because(why);
  return std::nullopt;
}

void play(const std::vector<Role*>& roles, MPI_Comm comm) {
  while (!std::all_of(roles.begin(), roles.end(), [](const Role* role) { return role->done(); })) {
    bool progress = false;
    for (Role* role : roles) progress |= role->advance();
    if (progress) continue;
    // A rank that we wait for may be waiting for one of the application's own messages.
    int found = 0;
    PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
    sched_yield();
  }
}

}  // namespace

std::optional<Bytes> run(File& file, const Job& job, const Demand& demand, bool local_only) {
  const Timed timed(Phase::exchange);
  const Group& group = file.group();
  Neighbours& node = file.neighbours();
  const Topology topology = insist([&] { return Topology(node.leaders()); });
  const Plan plan = insist([&] { return Plan(topology, demand); });
  const auto seat = seat_of(plan, group.rank());

  std::optional<Failure> failure;
  Share own{{}, group.rank(), node.leaders()[group.rank()], node.group().rank()};
  std::vector<int> aggregators;
  Descriptor* descriptor = nullptr;
  Bytes words = 0;
  bool indirect = false;
  attempt(failure, [&] {
    own.places = slice(job.places(), job.in_view({{}, job.valid()}));
    words = static_cast<Bytes>(describe(own).size());
    aggregators = aggregators_of(own.places, plan.domains);
    indirect = topology.nodes.size() == 1 || !sends_directly(job);
    if (seat) descriptor = file.descriptor();
  });
  const bool reaches_file =
      !seat ||
      (descriptor != nullptr && (!local_only || descriptor->file_system() == FileSystem::local));
  const auto [obstacles, all_words, any_indirect] =
      group.reduce<3>(MPI_SUM, {failure || !reaches_file ? 1 : 0, words, indirect ? 1 : 0});
  const Bytes sharers = demand.striping_factor > 0 ? 1 : plan.domains.aggregators;
  if (obstacles != 0)
    return decline(
        "not native: an aggregator may not open the file, or it is not local and gpuio_collective "
        "is auto");
  if (all_words / sharers > kMostWordsPerAggregator)
    return decline("not native: the views are too irregular");

  SharedBuffer* shared =
      node.buffer(Board::size_for(node.group().size(), plan.channels, plan.domains.window));
  if (group.reduce<1>(MPI_MAX, {shared == nullptr ? 1 : 0})[0] != 0)
    return decline("not native: a node has no shared memory");
  const Exchange exchange{
      demand.direction, plan,       Board(shared->data(), node.group().size(), plan.domains.window),
      group.comm(),     own.leader, any_indirect == 0,
      failure};

  std::vector<Share> incoming = tell_aggregators(group, plan, own, aggregators, seat);
  const bool merging = topology.nodes.size() > 1 && !exchange.direct;
  std::vector<Share> outgoing = merging ? tell_leader(node.group(), own) : std::vector<Share>();

  std::optional<Member> member;
  std::optional<Outbox> outbox;
  std::optional<Aggregator> aggregator;
  std::vector<Role*> roles;
  attempt(failure, [&] {
    if (!aggregators.empty()) {
      const bool pinned = shared->pin_for(job.buffer().device(), job.setup().settings.max_pinned);
      roles.push_back(&member.emplace(exchange, job, own, aggregators, pinned));
    }
    if (!outgoing.empty()) roles.push_back(&outbox.emplace(exchange, std::move(outgoing)));
    if (seat)
      roles.push_back(&aggregator.emplace(exchange, *seat, std::move(incoming), *descriptor));
  });
  group.share(failure);

  play(roles, group.comm());
  attempt(failure, [&] {
    if (member) member->finish();
  });
  group.share(failure);
  return job.valid().packed;
}

}  // namespace gpuio::native
