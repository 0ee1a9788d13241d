#include "collective/member.hpp"

#include <algorithm>
#include <cstring>

#include "collective/window.hpp"
#include "layout/walk.hpp"
#include "support/must_allocate.hpp"
#include "support/timed.hpp"

namespace gpuio::twophase {
namespace {

// Narrower rows go through the bounce buffer as one linear copy, and the CPU places them.
constexpr Bytes kWideRow = kKiB;
constexpr Bytes kLongRun = 64 * kKiB;
constexpr Bytes kWidestScalar = 16;

bool is_plain(const Part& part) {
  const Layout& layout = part.buffer->layout();
  return part.conversion == nullptr && layout.contiguous() &&
         part.buffer->region_at(layout.origin()).range.contains(layout.bounds());
}

// A GPU-aware MPI takes a derived datatype badly, and Open MPI aborts on memory without a context
// if the thread has none either.
bool mpi_can_take(const Part& part) {
  if (!is_plain(part)) return false;
  const auto allocation = locate(part.buffer->origin());
  return !allocation || allocation->has_context;
}

// A window may cut a scalar, which is converted whole. No scalar shrinks by more than half.
Source::Options source_for(const Part& part, Bytes window) {
  const Bytes room = part.conversion == nullptr ? window : 2 * (window + 2 * kWidestScalar);
  return {kOpenWindows, std::min(room, part.buffer->layout().size()), part.conversion, true,
          part.mover};
}

Chunk chunk_around(const Signature* conversion, Range stored) {
  if (conversion == nullptr) return Chunk::of(stored);
  const Bytes end = std::min(stored.end + kWidestScalar - 1, conversion->size().stored);
  return {conversion->floor(&Point::stored, stored.begin), conversion->floor(&Point::stored, end)};
}

}  // namespace

Member::Member(const Exchange& exchange, const Part& part, const std::vector<int>& aggregators,
               const Blocks& blocks)
    : exchange_(exchange),
      part_(part),
      blocks_(blocks),
      share_{part.places, exchange.channel.team().rank(), exchange.leader},
      plain_(is_plain(part)),
      sends_own_(exchange.gpu_aware && mpi_can_take(part)),
      schedule_(exchange.plan.domains),
      invitations_(exchange.channel),
      source_(*part.buffer, exchange.direction, source_for(part, exchange.plan.domains.window)),
      flow_(exchange.direction, buffer_, windows_, kOpenWindows,
            [this](Slot& slot) { return cut(slot); }) {
  for (const int aggregator : aggregators) schedule_.add(share_, aggregator);
  // The MPI is about to use the buffer, and knows nothing of streams.
  if (sends_own_) source_.mover().wait_for_application();
}

Range Member::in_buffer(const Visit& visit) const {
  return {part_.first + visit.portion().packed.begin, part_.first + visit.portion().packed.end};
}

bool Member::cut(Slot& slot) {
  auto step = must_allocate([&] { return schedule_.next(); });
  if (!step) return false;
  Visit& visit = visits_.at(slot.index) = {};
  visit.step = std::move(*step);
  const Chunk chunk = chunk_around(part_.conversion, in_buffer(visit));
  source_.assign(slot, chunk);
  slot.data += in_buffer(visit).begin - chunk.from.stored;
  visit.way = way_for(visit);
  return true;
}

Member::Way Member::way_for(Visit& visit) {
  const Plan::Aggregator& aggregator = exchange_.plan.aggregators[visit.step.aggregator];
  const bool remote = aggregator.leader != exchange_.leader;
  if (remote && exchange_.gpu_aware) return sends_own_ ? Way::own_message : Way::message;
  visit.block = blocks_
                    .at(remote ? std::pair(Owner::outbox, exchange_.leader)
                               : std::pair(Owner::aggregator, aggregator.rank))
                    .get();
  Device* device = part_.buffer->device();
  if (part_.conversion != nullptr || part_.mover.one_range || (device == nullptr && plain_))
    return Way::bounced;
  if (!remote) {
    if (share_.places.size() / share_.places.runs() < kWideRow) return Way::bounced;
    const Range packed = visit.portion().packed;
    Bytes commands = 0;
    for_each_box(share_.places, packed,
                 [&](const Box& box) { commands += plain_ ? 1 : box.runs(); });
    if (commands > 1 + packed.size() / kLongRun) return Way::bounced;
  }
  bool reachable = device == nullptr;
  attempt(exchange_.failure, [&] {
    if (reachable) return;
    // Asking again could unpin the block under this call's own copies.
    const auto [known, is_new] = pinned_.try_emplace(visit.block, false);
    if (is_new) known->second = visit.block->pin_for(device, part_.mover.max_pinned);
    reachable = known->second;
  });
  return reachable ? Way::in_place : Way::bounced;
}

bool Member::invited(Visit& visit) {
  if (!visit.invitation) visit.invitation = invitations_.take(visit.step.ticket);
  if (visit.invitation && !exchange_.writing()) visit.lost = visit.invitation->lost;
  return visit.invitation.has_value();
}

bool Member::start_copy(Slot& slot) {
  Visit& visit = visits_.at(slot.index);
  if (visit.way == Way::in_place && !invited(visit)) return false;
  if (visit.lost || visit.way == Way::own_message) return true;
  attempt(exchange_.failure, [&] {
    if (visit.way == Way::in_place) return copy_in_place(visit, slot.index);
    source_.start(slot);
  });
  return true;
}

bool Member::copied(Slot& slot) {
  const Visit& visit = visits_.at(slot.index);
  bool done = true;
  attempt(exchange_.failure, [&] {
    done = visit.way == Way::in_place ? source_.mover().reached(slot.index) : source_.done(slot);
  });
  running_copy_ = done ? std::nullopt : std::optional(slot.index);
  if (!done) return false;
  // A copy that was queued before the failure must not land in the slot once it is another's.
  if (exchange_.failure) source_.mover().abandon();
  if (visit.way == Way::in_place)
    invitations_.leave(*visit.invitation, exchange_.writing() && exchange_.failure);
  return true;
}

bool Member::wait_for_copy() {
  const std::optional<int> mark = std::exchange(running_copy_, std::nullopt);
  if (mark) attempt(exchange_.failure, [&] { source_.mover().wait(*mark); });
  return mark.has_value();
}

bool Member::start_exchange(Slot& slot) {
  Visit& visit = visits_.at(slot.index);
  if (visit.way == Way::in_place) return exchange_.writing() || invited(visit);
  if (visit.way == Way::bounced) return pass_through_bounce(visit, slot);
  const int peer = exchange_.plan.aggregators[visit.step.aggregator].rank;
  const Range packed = in_buffer(visit);
  std::byte* data = visit.way == Way::own_message && !exchange_.failure
                        ? pointer_to(part_.buffer->origin() + packed.begin)
                        : slot.data;
  if (exchange_.writing()) {
    visit.message.send(exchange_, peer, data, packed.size(), exchange_.failure.has_value());
  } else {
    visit.message.receive(exchange_, peer, data, packed.size());
  }
  return true;
}

bool Member::exchanged(Slot& slot) {
  Visit& visit = visits_.at(slot.index);
  if (!visit.message.arrived(exchange_)) return false;
  visit.lost = visit.lost || visit.message.lost();
  return true;
}

bool Member::pass_through_bounce(Visit& visit, const Slot& slot) {
  if (!invited(visit)) return false;
  const bool out = exchange_.writing();
  const Timed timed(Phase::pack);
  if (exchange_.failure || visit.invitation->lost) {
    // There is nothing to copy.
  } else if (visit.invitation->owner == Owner::aggregator) {
    exchange_with_image(exchange_.direction, visit.portion(), visit.step.window, visit.shared(),
                        slot.data);
  } else {
    std::memcpy(out ? visit.shared() : slot.data, out ? slot.data : visit.shared(),
                visit.portion().packed.size());
  }
  invitations_.leave(*visit.invitation, out && exchange_.failure);
  return true;
}

void Member::copy_in_place(const Visit& visit, int mark) {
  const Timed timed(Phase::pack);
  Mover& mover = source_.mover();
  std::byte* data = visit.shared();
  const Range packed = visit.portion().packed;
  const Bytes image = -visit.step.window.begin;
  const auto copy_box = [&](const Box& box) {
    const Bytes first = in_buffer(visit).begin;
    if (plain_) {
      const auto turned = [](Axis axis) { return Axis{axis.count, axis.packed_step, axis.step}; };
      return mover.start_box({part_.buffer->layout().origin() + first + box.packed, image + box.at,
                              box.width, turned(box.rows), turned(box.slices)},
                             data);
    }
    box.for_each_row([&](Bytes at, Bytes row) {
      mover.start({first + row, first + row + box.width}, data + (image + at));
    });
  };
  if (visit.invitation->owner == Owner::outbox) {
    mover.start(in_buffer(visit), data);
  } else {
    for_each_box(share_.places, packed, copy_box);
  }
  mover.set(mark);
}

}  // namespace gpuio::twophase
