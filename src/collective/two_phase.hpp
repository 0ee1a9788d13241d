// gpuio's own two-phase collective. docs/architecture.md describes it.
#pragma once

#include "collective/aggregator.hpp"
#include "collective/member.hpp"
#include "collective/outbox.hpp"
#include "comm/vote.hpp"

namespace gpuio::twophase {

// One rank's side of it. Every rank of a team of several has one, and advances it until it has
// finished or all have declined. It never waits, except in the MPI's Allreduce in a call that is
// not detached.
class TwoPhase {
 public:
  struct Terms {
    Direction direction = Direction::write;
    Demand demand;
    bool gpu_aware = false;
    Storing storing;
  };

  // The part's places ascend. `open` gives the file, or null, and only an aggregator calls it.
  // `failure` gets this rank's first, which the caller then shares.
  TwoPhase(Call& call, const Terms& terms, Part part, FunctionRef<Descriptor*()> open,
           std::optional<Failure>& failure);

  // After a poll of the call. Returns whether anything has happened.
  bool advance();

  // The ranks have agreed to go on, or have declined. No byte has moved when this first holds.
  bool agreed() const { return agreed_; }
  const char* declined() const { return declined_; }  // Why, or null.
  bool finished() const { return finished_; }

  // For a caller that may block, when `advance` has found nothing to do. Asking the driver again
  // and again would take the core from its own threads. Returns whether it has waited.
  bool wait_for_copy() { return member_ && member_->wait_for_copy(); }

  // Between the agreement and the next advance this may still be changed.
  Storing& storing() { return storing_; }

  // Once agreed: the bytes of all ranks, and the ranks that aggregate this one's.
  Bytes total_bytes() const { return record_[kBytes]; }
  std::vector<int> aggregating_ranks() const;

 private:
  // What the ranks sum up. A count of senders for each aggregator follows.
  enum Field { kObstacles, kWords, kBytes, kFields };

  void offer_block(Owner owner, int slots);
  bool meet();
  void prepare();
  void tell();
  bool gather(Bytes topic, std::size_t expected, std::vector<Share>& shares) const;
  bool move();

  const Topology& topology_;
  int rank_;
  Exchange exchange_;
  Storing storing_;
  Part part_;
  bool cyclic_;
  int index_ = -1;  // Among the aggregators.
  bool has_outbox_;

  std::optional<Failure> obstacle_;
  Descriptor* file_ = nullptr;
  Pool::Lease messages_;
  std::size_t names_awaited_ = 0;
  Blocks blocks_;
  std::vector<int> aggregators_;  // Of this rank's bytes.
  Words record_;
  std::optional<Vote> vote_;
  bool agreed_ = false;
  bool told_ = false;
  const char* declined_ = nullptr;
  bool finished_ = false;

  std::vector<Share> incoming_;
  std::vector<Share> outgoing_;
  std::optional<Member> member_;
  std::optional<Outbox> outbox_;
  std::optional<Aggregator> aggregator_;
};

}  // namespace gpuio::twophase
