#include "collective/native/aggregator.hpp"

#include <algorithm>
#include <tuple>

#include "support/immortal.hpp"
#include "support/insist.hpp"
#include "support/timed.hpp"

namespace gpuio::native {
namespace {

// Runs that are closer than this on average cost more to write singly than their holes do to read.
constexpr Bytes kSieveBelow = 16 * kKiB;

}  // namespace

Aggregator::Aggregator(const Exchange& exchange, int index, std::vector<Share> shares,
                       Descriptor& file)
    : exchange_(exchange),
      channel_(exchange.plan.seats[index].channel + 1),
      shares_(std::move(shares)),
      file_(file),
      schedule_(exchange.plan.domains) {
  std::sort(shares_.begin(), shares_.end(), [](const Share& a, const Share& b) {
    return std::tie(a.leader, a.rank) < std::tie(b.leader, b.rank);
  });
  for (const Share& share : shares_) {
    schedule_.add(share, index);
    if (share.leader != exchange.leader && !messages_) {
      messages_ = immortal<Pool>().take(nullptr, kSlots * exchange.plan.domains.window, 0);
    }
  }
  next_ = schedule_.next();
}

std::byte* Aggregator::in_image(const Window& window, Bytes offset) const {
  return exchange_.board.data(window.slot) + (offset - window.range.begin);
}

bool Aggregator::advance() {
  bool progress = false;
  // A read opens one at a time, so that this rank takes its own part while it is in the cache.
  while (next_ && open_.size() < kSlots && (exchange_.writing() || !progress)) {
    open_next();
    progress = true;
  }
  bool in_order = true;  // No window may post a message while an earlier one has some waiting.
  for (Window& window : open_) {
    progress |= collect(window);
    if (in_order) progress |= post(window);
    in_order = in_order && window.waiting.empty();
  }
  if (open_.empty()) return progress;
  const Window& oldest = open_.front();
  if (!oldest.waiting.empty() || !oldest.travelling.empty() ||
      !exchange_.board.all_left(oldest.slot))
    return progress;
  if (exchange_.writing()) store(oldest);
  open_.pop_front();
  if (exchange_.writing() && next_) open_next();
  return true;
}

void Aggregator::open_next() {
  const Step& step = *next_;
  Window& window = *insist([&] { return &open_.emplace_back(); });
  window.range = step.window;
  window.slot = {channel_, static_cast<int>(opened_++ % kSlots)};
  attempt(exchange_.failure, [&] { load(step, window); });
  window.spoilt = exchange_.failure.has_value();
  std::vector<Portion> local;
  insist([&] { sort_portions(step, local, window); });
  exchange_.board.invite(window.slot, step.ticket, local, window.spoilt);
  next_ = insist([&] { return schedule_.next(); });
}

void Aggregator::sort_portions(const Step& step, std::vector<Portion>& local,
                               Window& window) const {
  local.clear();
  window.waiting.clear();
  const auto sender = [&](const Portion& portion) {
    return exchange_.direct ? portion.share->rank : portion.share->leader;
  };
  for (auto first = step.portions.begin(); first != step.portions.end();) {
    const auto last = std::find_if(first, step.portions.end(), [&](const Portion& other) {
      return sender(other) != sender(*first);
    });
    if (first->share->leader == exchange_.leader) {
      local.insert(local.end(), first, last);
    } else {
      for (auto& batch : batches_of({first, last}, exchange_.plan.domains.window)) {
        window.waiting.push_back({sender(*first), std::move(batch)});
      }
    }
    first = last;
  }
}

void Aggregator::load(const Step& step, Window& window) {
  const Range span = span_of(step.portions);
  if (exchange_.writing()) {
    if (auto runs = coverage_.runs_of(step.portions, 1 + span.size() / kSieveBelow)) {
      window.runs = std::move(*runs);
      return;
    }
    window.runs = {span};
  }
  std::byte* data = in_image(window, span.begin);
  const Bytes got = file_.transfer(Direction::read, span.begin, data, span.size());
  if (got < span.size() && !exchange_.writing())
    throw Error(Cause::io, "the file has shrunk during the read");
  std::fill(data + got, data + span.size(), std::byte{0});
}

void Aggregator::store(const Window& window) {
  if (window.spoilt || exchange_.board.spoilt(window.slot)) return;
  attempt(exchange_.failure, [&] {
    const Timed timed(Phase::file);
    for (const Range run : window.runs)
      file_.transfer(Direction::write, run.begin, in_image(window, run.begin), run.size());
  });
}

// Posts as many messages as fit the slot's room, once the last lot has arrived.
bool Aggregator::post(Window& window) {
  if (window.waiting.empty() || !window.travelling.empty()) return false;
  Bytes room = exchange_.plan.domains.window;
  std::byte* packed = messages_->data() + window.slot.index * room;
  while (!window.waiting.empty() && size_of(window.waiting.front().portions) <= room) {
    insist([&] { window.travelling.push_back(std::move(window.waiting.front())); });
    Batch& batch = window.travelling.back();
    window.waiting.pop_front();
    const Bytes size = size_of(batch.portions);
    batch.packed = packed;
    if (exchange_.writing()) {
      batch.message.receive(exchange_, batch.peer, packed, size);
    } else {
      pack_or_unpack(window, batch);
      batch.message.send(exchange_, batch.peer, packed, size, window.spoilt);
    }
    packed += size;
    room -= size;
  }
  return true;
}

bool Aggregator::collect(Window& window) {
  bool progress = false;
  while (!window.travelling.empty() && window.travelling.front().message.arrived(exchange_)) {
    const Batch& batch = window.travelling.front();
    if (exchange_.writing()) {
      window.spoilt = window.spoilt || batch.message.spoilt();
      pack_or_unpack(window, batch);
    }
    window.travelling.pop_front();
    progress = true;
  }
  return progress;
}

void Aggregator::pack_or_unpack(const Window& window, const Batch& batch) const {
  if (window.spoilt) return;
  std::byte* packed = batch.packed;
  for (const Portion& portion : batch.portions) {
    exchange_with_image(exchange_.direction, portion, window.range,
                        exchange_.board.data(window.slot), packed);
    packed += portion.packed.size();
  }
}

}  // namespace gpuio::native
