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
  // The processes on this node, as far as they are known.
  int node_ranks() const;

  // For the MPI's collectives. Null once a process has many, so that it can still open files.
  MPI_Comm comm() const { return comm_.get(); }

  // Whether the engine's thread can reach every rank, on all of them.
  bool works_in_background() const { return one_node() || threaded_; }
  bool threaded() const { return threaded_; }

  // Frees all that would need MPI later. What works in the background may still use the mail.
  void leave_mpi();

 private:
  friend class Call;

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
  OwnComm comm_;
  Bytes calls_ = 0;
};

// Whether this process may call MPI from several threads at once.
bool mpi_is_threaded();

// One collective call of a team. All ranks make theirs in the same order, and the same votes in it.
class Call {
 public:
  explicit Call(Team& team) : team_(&team), number_(++team.calls_) {}

  Team& team() const { return *team_; }
  Bytes number() const { return number_; }

  // From here on ranks may reach this call's votes and those of later calls in different orders,
  // or on the engine's thread. So the votes go by mail, and not by the MPI's collectives.
  void detach() { detached_ = true; }
  bool detached() const { return detached_; }

  // For this call's data on the network's communicator. A file's detached calls send theirs one
  // after another, and so do its other calls, but a deferred one may run beside a blocking one.
  int tag() const { return 2 * team_->tag_ + (detached_ ? 1 : 0); }

  // Mail of this call. Topics are positive, and negative ones are the votes'.
  void send(int to, Bytes topic, const Bytes* words, std::size_t count) const;
  std::optional<Mail::Message> take(Bytes topic) const;
  void poll() const;
  bool sent_all() const;

  // Repeats `step`, which returns whether it has made progress, until `over`. For the application's
  // thread: its own messages keep moving, since a rank that we wait for may be waiting for one.
  void wait(FunctionRef<bool()> step, FunctionRef<bool()> over) const;

  // These wait for their votes. A failure on any rank is thrown on all, naming it and the cause.
  template <std::size_t N>
  std::array<Bytes, N> greatest(const std::array<Bytes, N>& own,
                                const std::optional<Failure>& failure = {}) {
    std::array<Bytes, N + 1> record{};
    std::copy(own.begin(), own.end(), record.begin() + 1);
    agree(record.data(), N + 1, failure);
    std::array<Bytes, N> all{};
    std::copy(record.begin() + 1, record.end(), all.begin());
    return all;
  }
  void share(const std::optional<Failure>& failure) { greatest<0>({}, failure); }

  struct Sums {
    Bytes before;  // Over the lower ranks.
    Bytes all;
  };
  Sums sums(Bytes value);

 private:
  friend class Vote;
  void agree(Bytes* record, int size, const std::optional<Failure>& failure);

  Team* team_;
  Bytes number_;
  Bytes votes_ = 0;
  bool detached_ = false;
};

// Lets the MPI move the application's messages while this thread waits for something else.
void poke_mpi();

}  // namespace gpuio
