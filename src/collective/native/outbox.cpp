#include "collective/native/outbox.hpp"

#include "support/insist.hpp"

namespace gpuio::native {

Outbox::Outbox(const Exchange& exchange, std::vector<Share> shares)
    : exchange_(exchange), shares_(std::move(shares)), schedule_(exchange.plan.domains) {
  for (const Share& share : shares_) {
    for (const int aggregator : aggregators_of(share.places, exchange.plan.domains)) {
      if (exchange.plan.seats[aggregator].leader != exchange.leader)
        schedule_.add(share, aggregator);
    }
  }
  plan_next();
}

void Outbox::plan_next() {
  const auto step = insist([&] { return schedule_.next(); });
  if (!step) return;
  insist([&] {
    waiting_.clear();
    for (auto& batch : batches_of(step->portions, exchange_.plan.domains.window)) {
      waiting_.push_back(
          {step->ticket, exchange_.plan.seats[step->aggregator].rank, std::move(batch)});
    }
  });
}

bool Outbox::pass_on(Parcel& parcel) {
  const Board& board = exchange_.board;
  if (exchange_.writing()) {
    if (!board.all_left(parcel.slot)) return false;
    parcel.message.send(exchange_, parcel.peer, board.data(parcel.slot), size_of(parcel.portions),
                        board.spoilt(parcel.slot));
  } else {
    if (!parcel.message.arrived(exchange_)) return false;
    board.invite(parcel.slot, parcel.ticket, parcel.portions, parcel.message.spoilt());
  }
  return parcel.halfway = true;
}

bool Outbox::advance() {
  const Board& board = exchange_.board;
  bool progress = false;
  while (!waiting_.empty() && open_.size() < kSlots) {
    insist([&] { open_.push_back(std::move(waiting_.front())); });
    Parcel& parcel = open_.back();
    waiting_.pop_front();
    if (waiting_.empty()) plan_next();
    parcel.slot = {Board::kOutbox, static_cast<int>(opened_++ % kSlots)};
    if (exchange_.writing()) {
      board.invite(parcel.slot, parcel.ticket, parcel.portions, false);
    } else {
      parcel.message.receive(exchange_, parcel.peer, board.data(parcel.slot),
                             size_of(parcel.portions));
    }
    progress = true;
  }
  for (Parcel& parcel : open_) {
    if (parcel.halfway) continue;
    if (!pass_on(parcel)) break;
    progress = true;
  }
  while (!open_.empty() && open_.front().halfway && open_.front().message.arrived(exchange_) &&
         board.all_left(open_.front().slot)) {
    open_.pop_front();
    progress = true;
  }
  return progress;
}

}  // namespace gpuio::native
