#pragma once

#include <deque>

#include "collective/native/exchange.hpp"

namespace gpuio::native {

// The role of a node's first rank when the MPI cannot take device pointers. The node's pieces of
// another node's window meet in shared memory, and travel as one message.
class Outbox final : public Role {
 public:
  // `shares` are the node's, by rank.
  Outbox(const Exchange& exchange, std::vector<Share> shares);

  bool advance() override;
  bool done() const override { return waiting_.empty() && open_.empty(); }

 private:
  struct Parcel {
    Bytes ticket;
    int peer;
    std::vector<Portion> portions;
    Board::Slot slot{};
    bool halfway = false;  // A write has been sent, or a read has been offered to the node.
    Message message{};
  };

  void plan_next();
  bool pass_on(Parcel& parcel);

  const Exchange& exchange_;
  std::vector<Share> shares_;
  Schedule schedule_;
  std::deque<Parcel> waiting_;
  std::deque<Parcel> open_;
  Bytes opened_ = 0;
};

}  // namespace gpuio::native
