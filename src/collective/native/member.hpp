#pragma once

#include <deque>

#include "collective/native/exchange.hpp"
#include "pipeline/job.hpp"
#include "source/mover.hpp"

namespace gpuio::native {

// Moves this rank's own bytes, window by window, between its buffer and the node's shared memory
// or another node.
class Member final : public Role {
 public:
  // `board_pinned` says whether the device can copy to the shared memory directly.
  Member(const Exchange& exchange, const Job& job, const Share& share,
         const std::vector<int>& aggregators, bool board_pinned);

  bool advance() override;
  bool done() const override { return !next_ && started_.empty(); }
  void finish() { mover_.finish(); }

 private:
  static constexpr int kDepth = 3;

  struct Trip {
    Step step;
    int slot = 0;     // Of the bounce buffer, and the mover's mark.
    int channel = 0;  // On the board, unless it goes by message.
    bool by_message = false;
    bool bounced = true;
    bool sent = false;
    std::optional<Board::Visit> visit;
    Message message;

    const Portion& portion() const { return step.portions.front(); }
  };

  void plan_next();
  bool begin(Trip& trip);
  bool begin_message(Trip& trip);
  bool end(Trip& trip);
  bool end_message(Trip& trip);
  bool invited(Trip& trip) const;
  void copy_in_place(const Trip& trip);
  void copy_through_bounce(const Trip& trip);
  void start(const Trip& trip, std::byte* host);
  std::byte* bounce(const Trip& trip) const { return bounce_->data() + trip.slot * slot_size_; }

  const Exchange& exchange_;
  const Job& job_;
  const Share& share_;
  bool board_pinned_;
  bool plain_;      // The buffer is one run in one allocation.
  bool sends_own_;  // Messages go from and to the buffer itself.
  Schedule schedule_;
  std::optional<Trip> next_;
  std::deque<Trip> started_;
  Bytes trips_ = 0;
  Bytes slot_size_;
  Pool::Lease bounce_;
  Mover mover_;
};

}  // namespace gpuio::native
