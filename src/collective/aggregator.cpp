#include "collective/aggregator.hpp"

#include <algorithm>

#include "support/must_allocate.hpp"

namespace gpuio::twophase {

Aggregator::Aggregator(const Exchange& exchange, int index, const std::vector<Share>& shares,
                       SharedMemory::Pointer block, std::byte* messages, Descriptor& file,
                       const CollectiveRoute& route)
    : exchange_(exchange),
      slots_of_node_(exchange.channel, Owner::aggregator, std::move(block),
                     exchange.plan.domains.window),
      messages_(messages),
      schedule_(exchange.plan.domains),
      windows_(exchange.plan.slots),
      store_(file, route.store),
      requests_(route.store.depth, [this](const Slot& slot) { return move(slot); }),
      file_(*this, &Aggregator::start_request, &Aggregator::request_done, route.store.depth == 0),
      flow_(exchange.direction, ranks_, file_, exchange.plan.slots,
            [this](Slot& slot) { return cut(slot); }) {
  Bytes end = 0;
  for (const Share& share : shares) {
    schedule_.add(share, index);
    end = std::max(end, share.places.bounds().end);
  }
  if (route.store.direct && !exchange.writing()) file.learn_that_it_reaches(end);
  if (route.refreshes && exchange.writing())
    flush_.emplace(route.store.depth, [&file](const Slot& /*slot*/) { return file.sync(), 0; });
}

bool Aggregator::cut(Slot& slot) {
  auto step = must_allocate([&] { return schedule_.next(); });
  if (!step) return false;
  slot.range = step->window;
  slot.data = slots_of_node_.data(slot.index);
  Window& window = windows_.at(slot.index) = {};
  window.step = std::move(*step);
  window.slot = slot;
  attempt(exchange_.failure, [&] {
    const Range span = span_of(window.step.portions);
    window.origin = span.begin;
    window.runs =
        exchange_.writing() ? coverage_.runs_of(window.step.portions, span) : Coverage::whole(span);
  });
  return true;
}

Bytes Aggregator::move(const Slot& slot) {
  const Window& window = windows_.at(slot.index);
  const Bytes moved = store_.move(exchange_.direction, *window.runs, window.origin,
                                  slot.data + (window.origin - slot.range.begin));
  if (!exchange_.writing() && moved < window.runs->back().end)
    throw Error(Cause::io, "the file has shrunk during the read");
  return 0;
}

bool Aggregator::start_request(Slot& slot) {
  Window& window = windows_.at(slot.index);
  window.lost =
      window.lost || exchange_.failure || (exchange_.writing() && slots_of_node_.lost(slot.index));
  window.storing = !window.lost && requests_.start(slot);
  return true;
}

namespace {

// A request that is in flight is waited for even after a failure.
bool has_ended(IoQueue& queue, Slot& slot, std::optional<Failure>& first) {
  std::optional<Failure> failure;
  bool ended = true;
  attempt(failure, [&] { ended = queue.done(slot); });
  if (!first) first = std::move(failure);
  return ended;
}

}  // namespace

bool Aggregator::request_done(Slot& slot) {
  return !windows_.at(slot.index).storing || has_ended(requests_, slot, exchange_.failure);
}

bool Aggregator::flushed() {
  if (!flush_) return true;
  if (!flushing_) flush_->start(flushing_.emplace());
  if (!has_ended(*flush_, *flushing_, exchange_.failure)) return false;
  flush_.reset();
  return true;
}

bool Aggregator::open(Slot& slot) {
  Window& window = windows_.at(slot.index);
  ++opened_;
  const std::vector<Portion>& portions = window.step.portions;
  const auto sender = [&](const Portion& portion) {
    return exchange_.gpu_aware ? portion.share->rank : portion.share->leader;
  };
  std::vector<Portion> local;
  must_allocate([&] {
    local.clear();
    window.batches.clear();
    for (auto first = portions.begin(), last = first; first != portions.end(); first = last) {
      while (last != portions.end() && sender(*last) == sender(*first)) ++last;
      if (first->share->leader == exchange_.leader) {
        local.insert(local.end(), first, last);
        continue;
      }
      for (auto& batch : batches_of({first, last}, exchange_.plan.domains.window))
        window.batches.push_back({sender(*first), std::move(batch)});
    }
  });
  window.lost = exchange_.failure.has_value();
  slots_of_node_.invite(window.slot.index, window.step.ticket, local, window.lost);
  return true;
}

bool Aggregator::tend() {
  bool progress = false;
  bool in_order = true;  // No window may post a message while an earlier one has some waiting.
  for (Bytes turn = closed_; turn < opened_; ++turn) {
    Window& window = windows_.at(turn % exchange_.plan.slots);
    progress |= collect(window);
    if (in_order) progress |= post(window);
    in_order = in_order && window.posted == window.batches.size();
  }
  return progress;
}

bool Aggregator::exchanged(Slot& slot) {
  const Window& window = windows_.at(slot.index);
  if (window.collected < window.batches.size() || !slots_of_node_.all_left(slot.index))
    return false;
  ++closed_;
  return true;
}

// Posts as many messages as fit the slot's room, once the last lot has arrived.
bool Aggregator::post(Window& window) {
  if (window.posted == window.batches.size() || window.collected < window.posted) return false;
  Bytes room = exchange_.plan.domains.window;
  std::byte* packed = messages_ + window.slot.index * room;
  for (; window.posted < window.batches.size(); ++window.posted) {
    Batch& batch = window.batches[window.posted];
    const Bytes size = size_of(batch.portions);
    if (size > room) break;
    batch.packed = packed;
    if (exchange_.writing()) {
      batch.message.receive(exchange_, batch.peer, packed, size);
    } else {
      pack_or_unpack(window, batch);
      batch.message.send(exchange_, batch.peer, packed, size, window.lost);
    }
    packed += size;
    room -= size;
  }
  return true;
}

bool Aggregator::collect(Window& window) {
  const std::size_t before = window.collected;
  for (; window.collected < window.posted; ++window.collected) {
    Batch& batch = window.batches[window.collected];
    if (!batch.message.arrived(exchange_)) break;
    if (!exchange_.writing()) continue;
    window.lost = window.lost || batch.message.lost();
    pack_or_unpack(window, batch);
  }
  return window.collected != before;
}

void Aggregator::pack_or_unpack(const Window& window, const Batch& batch) const {
  if (window.lost) return;
  std::byte* packed = batch.packed;
  for (const Portion& portion : batch.portions) {
    exchange_with_image(exchange_.direction, portion, window.slot.range, window.slot.data, packed);
    packed += portion.packed.size();
  }
}

}  // namespace gpuio::twophase
