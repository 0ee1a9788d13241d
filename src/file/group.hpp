#pragma once

#include <mpi.h>

#include <array>
#include <optional>
#include <utility>

#include "support/bytes.hpp"
#include "support/failure.hpp"
#include "support/timed.hpp"

namespace gpuio {

// The ranks that opened a file, on a communicator that carries only gpuio's messages.
class Group {
 public:
  explicit Group(MPI_Comm comm);  // Collective, like every method but the accessors.
  struct OnThisNode {};
  Group(const Group& all, OnThisNode);
  Group(Group&& other) noexcept
      : comm_(std::exchange(other.comm_, MPI_COMM_NULL)), rank_(other.rank_), size_(other.size_) {}
  Group& operator=(Group&&) = delete;
  ~Group();

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  template <std::size_t N>
  std::array<Bytes, N> reduce(MPI_Op op, std::array<Bytes, N> values) const {
    if (size_ == 1) return values;
    const Timed timed(Phase::exchange);
    check_mpi(PMPI_Allreduce(MPI_IN_PLACE, values.data(), N, MPI_INT64_T, op, comm_));
    return values;
  }

  // Over the ranks below this one. Zero on the first.
  Bytes reduce_before(MPI_Op op, Bytes value) const;

  // What to give `reduce` with MPI_MAX so that `throw_if_failed` can find a failed rank.
  // The lowest rank that knows a cause wins.
  Bytes vote(const std::optional<Failure>& failure) const {
    return failure ? (failure->vague() ? 0 : size_) + size_ - rank_ : 0;
  }

  // Given the greatest vote: if any rank has failed, every rank throws, naming it and the cause.
  void throw_if_failed(Bytes votes, const std::optional<Failure>& own) const;

  void share(const std::optional<Failure>& own) const {
    throw_if_failed(reduce<1>(MPI_MAX, {vote(own)})[0], own);
  }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;  // May stay null for one rank.
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace gpuio
