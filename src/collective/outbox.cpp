#include "collective/outbox.hpp"

#include <algorithm>

#include "support/must_allocate.hpp"

namespace gpuio::twophase {

Outbox::Outbox(const Exchange& exchange, const std::vector<Share>& shares,
               SharedMemory::Pointer block)
    : exchange_(exchange),
      slots_of_node_(exchange.channel, Owner::outbox, std::move(block),
                     exchange.plan.domains.window),
      schedule_(exchange.plan.domains),
      flow_(exchange.direction, node_, network_, kOpenWindows,
            [this](Slot& slot) { return cut(slot); }) {
  for (const Share& share : shares) {
    for (const int aggregator : aggregators_of(share.places, exchange.plan.domains)) {
      if (exchange.plan.aggregators[aggregator].leader != exchange.leader)
        schedule_.add(share, aggregator);
    }
  }
}

bool Outbox::cut(Slot& slot) {
  if (waiting_.empty()) {
    auto step = must_allocate([&] { return schedule_.next(); });
    if (!step) return false;
    step_ = std::move(*step);
    waiting_ =
        must_allocate([&] { return batches_of(step_.portions, exchange_.plan.domains.window); });
    std::reverse(waiting_.begin(), waiting_.end());
  }
  const Batch& batch = open_.at(slot.index) = {
      step_.ticket, exchange_.plan.aggregators[step_.aggregator].rank, std::move(waiting_.back())};
  waiting_.pop_back();
  slot.range = {0, size_of(batch.portions)};
  slot.data = slots_of_node_.data(slot.index);
  return true;
}

bool Outbox::invite(Slot& slot) {
  const Batch& batch = open_.at(slot.index);
  slots_of_node_.invite(slot.index, batch.ticket, batch.portions, batch.message.lost());
  return true;
}

bool Outbox::post(Slot& slot) {
  Batch& batch = open_.at(slot.index);
  if (exchange_.writing()) {
    batch.message.send(exchange_, batch.peer, slot.data, slot.moved,
                       slots_of_node_.lost(slot.index));
  } else {
    batch.message.receive(exchange_, batch.peer, slot.data, slot.moved);
  }
  return true;
}

}  // namespace gpuio::twophase
