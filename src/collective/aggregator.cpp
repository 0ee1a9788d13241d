#include "collective/aggregator.hpp"

#include <algorithm>

#include "support/must_allocate.hpp"
#include "support/timed.hpp"

namespace gpuio::twophase {

Aggregator::Aggregator(const Exchange& exchange, int index, const std::vector<Share>& shares,
                       SharedMemory::Pointer block, std::byte* messages, Descriptor& file,
                       const Storing& storing)
    : exchange_(exchange),
      storing_(storing),
      slots_of_node_(exchange.call, Owner::aggregator, std::move(block),
                     exchange.plan.domains.window),
      messages_(messages),
      schedule_(exchange.plan.domains),
      windows_(exchange.plan.slots),
      runs_(file, storing.direct),
      holes_(storing.depth, [this](const Slot& slot) { return move(Direction::read, slot); }),
      requests_(storing.depth,
                [this](const Slot& slot) { return move(exchange_.direction, slot); }),
      file_(*this, &Aggregator::start_request, &Aggregator::request_done, storing.depth == 0),
      flow_(exchange.direction, ranks_, file_, exchange.plan.slots,
            [this](Slot& slot) { return cut(slot); }) {
  for (const Share& share : shares) schedule_.add(share, index);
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
    const Bytes below = storing_.fills_holes_below;
    std::optional<std::vector<Range>> runs;
    if (exchange_.writing())
      runs =
          coverage_.runs_of(window.step.portions, below > 0 ? 1 + span.size() / below : kNoLimit);
    window.runs = runs ? std::move(*runs) : std::vector{span};
    window.loading = exchange_.writing() && !runs;
  });
  return true;
}

Bytes Aggregator::move(Direction direction, const Slot& slot) {
  const Timed timed(Phase::file);
  for (const Range run : windows_.at(slot.index).runs) {
    std::byte* data = slot.data + (run.begin - slot.range.begin);
    const Bytes moved = runs_.move(direction, run, data);
    if (moved < run.size() && !exchange_.writing())
      throw Error(Cause::io, "the file has shrunk during the read");
    std::fill(data + moved, data + run.size(), std::byte{0});
  }
  return 0;
}

bool Aggregator::start_request(Slot& slot) {
  Window& window = windows_.at(slot.index);
  window.lost =
      window.lost || exchange_.failure || (exchange_.writing() && slots_of_node_.lost(slot.index));
  if (!window.lost && storing_.defer) {
    const auto deferred = [&](Range run) {
      bool taken = false;
      attempt(exchange_.failure,
              [&] { taken = storing_.defer(run, slot.data + (run.begin - slot.range.begin)); });
      return taken;
    };
    auto& runs = window.runs;
    runs.erase(std::remove_if(runs.begin(), runs.end(), deferred), runs.end());
  }
  window.storing = !window.lost && !window.runs.empty() && requests_.start(slot);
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

bool Aggregator::open(Slot& slot) {
  Window& window = windows_.at(slot.index);
  ++opened_;
  if (window.loading) return holes_.start(slot);
  invite(window);
  return true;
}

void Aggregator::invite(Window& window) {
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
}

bool Aggregator::tend() {
  bool progress = false;
  bool in_order = true;  // No window may post a message while an earlier one has some waiting.
  for (Bytes turn = closed_; turn < opened_; ++turn) {
    Window& window = windows_.at(turn % exchange_.plan.slots);
    if (window.loading && has_ended(holes_, window.slot, exchange_.failure)) {
      window.loading = false;
      invite(window);
      progress = true;
    }
    progress |= collect(window);
    if (in_order) progress |= post(window);
    in_order = in_order && !window.loading && window.posted == window.batches.size();
  }
  return progress;
}

bool Aggregator::exchanged(Slot& slot) {
  const Window& window = windows_.at(slot.index);
  if (window.loading || window.collected < window.batches.size() ||
      !slots_of_node_.all_left(slot.index))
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
