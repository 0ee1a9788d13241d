#pragma once

#include <array>
#include <optional>

#include "comm/network.hpp"
#include "support/failure.hpp"
#include "support/function_ref.hpp"

namespace gpuio {

// The ranks that opened a file, and their ways to reach each other that carry only gpuio's traffic.
class Team {
 public:
  explicit Team(MPI_Comm comm);  // Collective.
  Team(Team&&) = default;
  Team& operator=(Team&&) = delete;
  ~Team() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }

  // The MPI had no communicator left, so this rank is a team of one though the file has more.
  bool isolated() const { return isolated_; }

  // Null for a team of one.
  const std::shared_ptr<Network>& network() const { return network_; }
  bool one_node() const { return !network_ || network_->one_node(); }
  int nodes() const { return network_ ? static_cast<int>(network_->topology().nodes.size()) : 1; }
  // The processes on this node, as far as they are known.
  int node_ranks() const;

  const Tree& tree() const;

  // Whether all ranks have MPI_THREAD_MULTIPLE.
  bool threaded() const { return threaded_; }
  // Whether the engine's thread can reach every rank, on all of them.
  bool works_in_background() const { return one_node() || threaded_; }

 private:
  friend class Channel;

  int rank_ = 0;
  int size_ = 1;
  bool isolated_ = false;
  bool threaded_ = false;
  Bytes id_ = 0;
  int tag_ = 0;
  struct FreeTag {
    void operator()(void* tag) const noexcept;
  };
  std::unique_ptr<void, FreeTag> own_tag_;  // On the first rank: the tag, held as a pointer.
  std::shared_ptr<Network> network_;
  Bytes calls_ = 0;
};

// The processes that the launcher has put on this node, or one. Needs no MPI.
int launched_node_ranks();

// The messages of one collective call of a team. All ranks make their calls in the same order, and
// the same votes in each.
class Channel {
 public:
  explicit Channel(Team& team) : team_(&team), number_(++team.calls_) {}

  Team& team() const { return *team_; }

  // For the call's data on the network's communicator. A file's calls that have returned send
  // theirs one after another, but a blocking one may run beside them.
  int tag(bool returned) const { return 2 * team_->tag_ + (returned ? 1 : 0); }

  // Topics are positive, and negative ones are the votes'.
  void send(int to, Bytes topic, const Bytes* words, std::size_t count) const {
    team_->network_->mail().send(to, {team_->id_, number_, topic}, words, count);
  }
  bool take(Bytes topic, Mail::Reader read) const {
    return team_->network_->mail().take({team_->id_, number_, topic}, read);
  }
  void poll() const {
    if (team_->network_) team_->network_->mail().poll();
  }
  bool sent_all() const {
    return !team_->network_ || team_->network_->mail().sent_all(team_->id_, number_);
  }

  // Repeats `step`, which returns whether it has made progress, until `over`. For the application's
  // thread, which meanwhile advances all else that another rank may be waiting for.
  void wait(FunctionRef<bool()> step, FunctionRef<bool()> over) const;

  // These wait for their votes. A failure on any rank is thrown on all, naming it and the cause.
  Bytes greatest(Bytes value, const std::optional<Failure>& failure = {});
  void share(const std::optional<Failure>& failure) { greatest(0, failure); }

  // The sum over this rank and the higher ones. The first rank thus hears from all.
  Bytes sum_from_here(Bytes value) const;

 private:
  friend class Vote;

  Team* team_;
  Bytes number_;
  Bytes votes_ = 0;
};

}  // namespace gpuio
