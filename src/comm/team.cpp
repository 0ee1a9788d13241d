#include "comm/team.hpp"

#include <bitset>
#include <cstdlib>

#include "comm/vote.hpp"
#include "engine/engine.hpp"
#include "support/threads.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

// A team's first rank names it. Tags go round, so that one is not used again soon.
struct Names {
  std::pair<Bytes, int> take() {
    const std::lock_guard lock(mutex);
    for (std::size_t tries = 0; tries < used.size(); ++tries) {
      const std::size_t tag = 1 + last++ % (used.size() - 1);
      if (used[tag]) continue;
      used.set(tag);
      return {last, tag};
    }
    return {++last, 0};
  }

  void give_back(int tag) {
    const std::lock_guard lock(mutex);
    used.reset(tag);
  }

  std::mutex mutex;
  Bytes last = 0;
  std::bitset<32768 / 2> used;  // Every MPI has so many tags, and each of these stands for two.
};

}  // namespace

Team::Team(MPI_Comm comm) {
  check_mpi(PMPI_Comm_rank(comm, &rank_));
  check_mpi(PMPI_Comm_size(comm, &size_));
  if (size_ == 1) return;
  if (rank_ == 0) std::tie(id_, tag_) = immortal<Names>().take();
  own_tag_.reset(reinterpret_cast<void*>(std::intptr_t{tag_}));
  network_ = Network::find(comm);
  const Bytes known = network_ ? network_->id() : 0;
  std::array<Bytes, 5> all{id_, tag_, known, -known, mpi_is_threaded() ? 0 : 1};
  check_mpi(PMPI_Allreduce(MPI_IN_PLACE, all.data(), all.size(), MPI_INT64_T, MPI_MAX, comm));
  const auto [id, tag, newest, minus_oldest, unthreaded] = all;
  id_ = id;
  tag_ = static_cast<int>(tag);
  threaded_ = unthreaded == 0;
  if (newest == 0 || newest != -minus_oldest) network_ = Network::create(comm, id_);
  if (network_ && tag_ != 0) return;
  network_.reset();
  isolated_ = true;
  tag_ = rank_ = 0;
  size_ = 1;
}

void Team::FreeTag::operator()(void* tag) const noexcept {
  immortal<Names>().give_back(static_cast<int>(reinterpret_cast<std::intptr_t>(tag)));
}

int launched_node_ranks() {
  static const int launched = [] {
    for (const char* name : {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
                             "SLURM_STEP_TASKS_PER_NODE"}) {
      if (const char* text = std::getenv(name)) return std::atoi(text);
    }
    return 1;
  }();
  return launched;
}

// A file of one rank still shares the node, so the launcher is asked too.
int Team::node_ranks() const {
  return std::max(launched_node_ranks(), network_ ? network_->node_ranks() : 1);
}

const Tree& Team::tree() const { return network_ ? network_->tree() : immortal<Tree>(); }

void Channel::wait(FunctionRef<bool()> step, FunctionRef<bool()> over) const {
  const Timed timed(Phase::exchange);
  for (Backoff backoff; !over();) {
    poll();
    const bool progress = step() || over();
    if (progress || !backoff.spin()) backoff.pause_unless(progress || Engine::progress());
  }
}

Bytes Channel::greatest(Bytes value, const std::optional<Failure>& failure) {
  Greatest all{value};
  Vote vote(*this, all, &failure);
  vote.wait();
  vote.check();
  return all.value;
}

Bytes Channel::sum_from_here(Bytes value) const {
  constexpr Bytes kFirstTopic = 64;
  const int rank = team_->rank();
  for (int step = 1; step < team_->size(); step *= 2) {
    if (rank >= step) send(rank - step, kFirstTopic + step, &value, 1);
    bool heard = step >= team_->size() - rank;
    const auto add = [&](const Mail::Message& message) { value += message.words[0]; };
    wait([&] { return heard = take(kFirstTopic + step, add); }, [&] { return heard; });
  }
  return value;
}

}  // namespace gpuio
