// gpuio's own two-phase collective. docs/architecture.md describes it.
#pragma once

#include "collective/aggregator.hpp"
#include "collective/member.hpp"
#include "collective/outbox.hpp"
#include "comm/vote.hpp"

namespace gpuio::twophase {

// One rank's side of it. Every rank of a team of several has one, and advances it until it has
// finished or all have declined. It never waits.
class TwoPhase {
 public:
  struct Terms {
    Direction direction = Direction::write;
    Demand demand;
    const CollectiveRoute& route;
    bool detached = false;  // The call has returned.
  };

  // The part's places ascend. `open` gives the file, or null, and only an aggregator calls it.
  // `failure` gets this rank's first, which the caller then shares.
  TwoPhase(Channel& channel, const Terms& terms, Part part, FunctionRef<Descriptor*()> open,
           std::optional<Failure>& failure);

  // After a poll of the call. Returns whether anything has happened.
  bool advance();

  const char* declined() const { return declined_; }  // Why, or null.
  bool finished() const { return finished_; }

  // For a caller that may block, when `advance` has found nothing to do. Asking the driver again
  // and again would take the core from its own threads. Returns whether it has waited.
  bool wait_for_copy() { return member_ && member_->wait_for_copy(); }

 private:
  // What the ranks sum up. A count of senders for each aggregator follows.
  enum Field { kObstacles, kFields };

  void offer_block(Owner owner, int slots);
  bool meet();
  void prepare();
  void tell();
  bool gather(Bytes topic, std::size_t expected, std::vector<Share>& shares) const;
  bool move();

  const Topology& topology_;
  int rank_;
  Exchange exchange_;
  const CollectiveRoute& route_;
  Part part_;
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
