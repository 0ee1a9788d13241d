#include "collective/schedule.hpp"

#include <set>
#include <tuple>

#include "layout/walk.hpp"
#include "layout/wire.hpp"

namespace gpuio::twophase {
namespace {

Bytes packed_before(const Layout& places, Bytes offset) {
  return offset <= places.bounds().begin ? 0 : packed_below(places, {0, places.size()}, offset);
}

// The bytes in the first of the aggregator's windows, from `round` on, that has any.
Range find(const Layout& places, const Domains& domains, int aggregator, Bytes& round) {
  for (;;) {
    const Range window = domains.window_of(aggregator, round);
    const Bytes first = packed_before(places, window.begin);
    if (first == places.size()) return {};
    const Bytes offset = places.offset_of(first);
    if (offset < window.end) return {first, packed_before(places, window.end)};
    round = domains.round_reaching(aggregator, offset);
  }
}

}  // namespace

std::vector<int> aggregators_of(const Layout& places, const Domains& domains) {
  std::set<int> found;
  for (Bytes packed = 0;
       packed < places.size() && static_cast<int>(found.size()) < domains.aggregators;) {
    const Bytes domain = (places.offset_of(packed) - domains.origin) / domains.domain;
    found.insert(static_cast<int>(domain % domains.aggregators));
    packed = packed_before(places, domains.origin + (domain + 1) * domains.domain);
  }
  return {found.begin(), found.end()};
}

Layout part_for(const Layout& places, const Domains& domains, int aggregator) {
  // Where domains go round more than once, the whole is more compact than its parts.
  if ((places.bounds().end - 1 - domains.origin) / domains.domain >= domains.aggregators)
    return places;
  const Bytes start = domains.window_of(aggregator, 0).begin;
  return slice(places,
               {packed_before(places, start), packed_before(places, start + domains.domain)});
}

std::vector<std::vector<Portion>> batches_of(const std::vector<Portion>& portions, Bytes capacity) {
  std::vector<std::vector<Portion>> batches;
  Bytes room = 0;
  for (const Portion& portion : portions) {
    if (portion.packed.size() > room) {
      batches.emplace_back();
      room = capacity;
    }
    batches.back().push_back(portion);
    room -= portion.packed.size();
  }
  return batches;
}

Bytes size_of(const std::vector<Portion>& portions) {
  Bytes size = 0;
  for (const Portion& portion : portions) size += portion.packed.size();
  return size;
}

bool Schedule::Cursor::operator<(const Cursor& other) const {
  return std::tie(round, aggregator, portion.share) >
         std::tie(other.round, other.aggregator, other.portion.share);
}

void Schedule::seek(Cursor cursor) {
  cursor.portion.packed =
      find(cursor.portion.share->places, domains_, cursor.aggregator, cursor.round);
  if (!cursor.portion.packed.empty()) cursors_.push(cursor);
}

void Schedule::add(const Share& share, int aggregator) {
  seek({0, aggregator, {&share, {}}});
  if (due_.portions.capacity() < cursors_.size()) due_.portions.reserve(2 * cursors_.size());
}

std::optional<Step> Schedule::next() {
  if (due_.portions.empty() && !cursors_.empty()) gather();
  if (due_.portions.empty()) return std::nullopt;
  std::optional<Step> step = due_;
  due_.portions.clear();
  return step;
}

void Schedule::gather() {
  const Bytes round = cursors_.top().round;
  const int aggregator = cursors_.top().aggregator;
  due_.aggregator = aggregator;
  due_.window = domains_.window_of(aggregator, round);
  due_.ticket = round * domains_.aggregators + aggregator + 1;
  while (!cursors_.empty() && cursors_.top().round == round &&
         cursors_.top().aggregator == aggregator) {
    Cursor cursor = cursors_.top();
    cursors_.pop();
    due_.portions.push_back(cursor.portion);
    ++cursor.round;
    seek(cursor);
  }
}

}  // namespace gpuio::twophase
