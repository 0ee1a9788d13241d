#pragma once

#include "comm/team.hpp"

namespace gpuio {

// The ranks of a tree in which each has few enough children to serve them at once.
struct Tree {
  static constexpr int kFanOut = 8;

  explicit Tree(const Team& team)
      : parent((team.rank() + kFanOut - 1) / kFanOut - 1),
        first_child(team.rank() * kFanOut + 1),
        children(std::clamp(team.size() - first_child, 0, kFanOut)) {}

  int parent;  // Negative for the first rank.
  int first_child;
  int children;
};

// The one way in which ranks agree: a record of numbers is reduced in place, on all of them. In the
// application's call it is the MPI's Allreduce, and otherwise mail up and down a tree.
class Vote {
 public:
  enum class Kind { greatest, sum };

  // With `failure`, the kind is `greatest` and the record's first number is the vote's own.
  Vote(Call& call, Kind kind, Bytes* record, int size,
       const std::optional<Failure>* failure = nullptr);
  Vote(const Vote&) = delete;
  Vote& operator=(const Vote&) = delete;

  // For the first vote of a nonblocking call, before it is detached: has the MPI carry it, which it
  // does in any of its calls. Needs the team's communicator.
  void start_in_mpi();

  // Advances it, after a poll of the call. The first rank can hold the result back.
  bool done(bool may_answer = true);
  // On the first rank: every other has voted.
  bool gathered() const { return heard_ == tree_.children; }
  void wait();

  // Gives the record as it stands to all who wait for this rank, as if it were the result.
  // `done` must still be called until it is true, to take their messages.
  void answer_early();

  // If any rank has failed, throws on every rank, naming the lowest that knows a cause.
  void check() const;
  bool failed() const { return failure_ != nullptr && record_[0] != 0; }

 private:
  struct Report {
    Bytes error_class;
    std::array<char, MPI_MAX_ERROR_STRING> message;
  };

  bool in_mpi() const;
  void take_in(const Words& words, bool result);
  void send_to(int rank, Bytes topic) const;
  void send_up();
  void send_down();

  Call& call_;
  Kind kind_;
  Bytes* record_;
  int size_;
  const std::optional<Failure>* failure_;
  Report own_{};
  Report first_{};

  Tree tree_;
  Bytes topic_;  // Up. The next lower is down.
  int heard_ = 0;
  bool sent_up_ = false;
  bool answered_ = false;
  bool sent_down_ = false;
  bool by_mpi_ = false;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace gpuio
