#include "comm/team.hpp"

#include <bitset>
#include <cstdlib>
#include <numeric>

#include "comm/vote.hpp"
#include "support/must_allocate.hpp"
#include "support/threads.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

// MPICH has 2,046 communicators, and takes one itself for each file.
constexpr int kMostComms = 128;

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

bool mpi_is_initialized() {
  int initialized = 0;  // Not so in a program that uses only sessions.
  PMPI_Initialized(&initialized);
  return initialized != 0;
}

}  // namespace

bool mpi_is_threaded() {
  int level = MPI_THREAD_SINGLE;
  if (mpi_is_initialized()) PMPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

void poke_mpi() {
  constexpr int kUnusedTag = 32767;
  int found = 0;
  if (mpi_is_initialized())
    PMPI_Iprobe(MPI_ANY_SOURCE, kUnusedTag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

Team::Team(MPI_Comm comm) {
  check_mpi(PMPI_Comm_rank(comm, &rank_));
  check_mpi(PMPI_Comm_size(comm, &size_));
  if (size_ == 1) return;
  if (rank_ == 0) std::tie(id_, tag_) = immortal<Names>().take();
  own_tag_.reset(reinterpret_cast<void*>(std::intptr_t{tag_}));
  network_ = Network::find(comm);
  const Bytes known = network_ ? network_->id() : 0;
  std::array<Bytes, 6> all{
      id_, tag_, known, -known, mpi_is_threaded() ? 0 : 1, OwnComm::count() >= kMostComms ? 1 : 0};
  check_mpi(PMPI_Allreduce(MPI_IN_PLACE, all.data(), all.size(), MPI_INT64_T, MPI_MAX, comm));
  const auto [id, tag, newest, minus_oldest, unthreaded, has_many] = all;
  id_ = id;
  tag_ = static_cast<int>(tag);
  threaded_ = unthreaded == 0;
  if (newest == 0 || newest != -minus_oldest) network_ = Network::create(comm, id_);
  if (network_ && tag_ != 0) {
    if (has_many == 0) comm_ = OwnComm(comm);
    return;
  }
  network_.reset();
  isolated_ = true;
  tag_ = rank_ = 0;
  size_ = 1;
}

void Team::FreeTag::operator()(void* tag) const noexcept {
  immortal<Names>().give_back(static_cast<int>(reinterpret_cast<std::intptr_t>(tag)));
}

void Team::leave_mpi() {
  comm_ = {};
  if (!works_in_background()) network_.reset();
}

// A file of one rank still shares the node, so the launcher is asked too.
int Team::node_ranks() const {
  static const int launched = [] {
    for (const char* name : {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
                             "SLURM_STEP_TASKS_PER_NODE"}) {
      if (const char* text = std::getenv(name)) return std::atoi(text);
    }
    return 1;
  }();
  return std::max(launched, network_ ? network_->node_ranks() : 1);
}

void Call::send(int to, Bytes topic, const Bytes* words, std::size_t count) const {
  // A rank may leave right after a vote between nodes, and not come back for long.
  const auto way = topic < 0 ? Mail::Way::mpi : Mail::Way::nearby;
  team_->network_->mail().send(to, {team_->id_, number_, topic}, words, count, way);
}

std::optional<Mail::Message> Call::take(Bytes topic) const {
  return team_->network_->mail().take({team_->id_, number_, topic});
}

void Call::poll() const {
  if (team_->network_) team_->network_->mail().poll();
}

bool Call::sent_all() const {
  return !team_->network_ || team_->network_->mail().sent_all(team_->id_, number_);
}

void Call::wait(FunctionRef<bool()> step, FunctionRef<bool()> over) const {
  const Timed timed(Phase::exchange);
  for (Backoff backoff; !over();) {
    poll();
    const bool progress = step() || over();
    if (!progress && team_->one_node()) poke_mpi();
    backoff.pause_unless(progress);
  }
}

void Call::agree(Bytes* record, int size, const std::optional<Failure>& failure) {
  Vote vote(*this, Vote::Kind::greatest, record, size, &failure);
  vote.wait();
  vote.check();
}

Call::Sums Call::sums(Bytes value) {
  const Timed timed(Phase::exchange);
  if (team_->comm() != MPI_COMM_NULL && !detached_) {
    Sums sums{0, 0};
    check_mpi(PMPI_Exscan(&value, &sums.before, 1, MPI_INT64_T, MPI_SUM, team_->comm()));
    check_mpi(PMPI_Allreduce(&value, &sums.all, 1, MPI_INT64_T, MPI_SUM, team_->comm()));
    return {team_->rank() == 0 ? 0 : sums.before, sums.all};
  }
  if (team_->size() == 1) return {0, value};
  Words each = must_allocate([&] { return Words(team_->size()); });
  each[team_->rank()] = value;
  Vote(*this, Vote::Kind::sum, each.data(), team_->size()).wait();
  return {std::accumulate(each.begin(), each.begin() + team_->rank(), Bytes{0}),
          std::accumulate(each.begin(), each.end(), Bytes{0})};
}

}  // namespace gpuio
