#include "collective/native/member.hpp"

#include <algorithm>
#include <cstring>

#include "collective/native/window.hpp"
#include "layout/walk.hpp"
#include "support/immortal.hpp"
#include "support/insist.hpp"
#include "support/timed.hpp"

namespace gpuio::native {
namespace {

// Narrower rows go through the bounce buffer as one linear copy, and the CPU places them.
constexpr Bytes kWideRow = kKiB;
constexpr Bytes kLongRun = 64 * kKiB;
constexpr Bytes kScratch = 8 * kMiB;

bool is_plain(const Buffer& buffer) {
  const Range bounds = buffer.layout().bounds();
  return buffer.layout().contiguous() && buffer.region_at(bounds.begin).range.contains(bounds);
}

// A GPU-aware MPI takes a derived datatype badly, and Open MPI aborts on memory without a context
// if the thread has none either.
bool mpi_can_take(const Buffer& buffer) {
  if (!is_plain(buffer)) return false;
  const auto allocation = locate(buffer.origin());
  return !allocation || allocation->has_context;
}

}  // namespace

Member::Member(const Exchange& exchange, const Job& job, const Share& share,
               const std::vector<int>& aggregators, bool board_pinned)
    : exchange_(exchange),
      job_(job),
      share_(share),
      board_pinned_(board_pinned || job.buffer().device() == nullptr),
      plain_(is_plain(job.buffer())),
      sends_own_(exchange.direct && mpi_can_take(job.buffer())),
      schedule_(exchange.plan.domains),
      slot_size_(std::min(exchange.plan.domains.window, share.places.size())),
      bounce_(immortal<Pool>().take(job.buffer().device(), kDepth * slot_size_,
                                    job.setup().settings.max_pinned)),
      mover_(job.buffer(), job.direction(),
             {job.sync(), job.setup().settings.max_pinned,
              std::min(kScratch, job.setup().hints.cb_buffer_size), false,
              bounce_->pinned != nullptr, job.setup().settings.kernel}) {
  for (const int aggregator : aggregators) schedule_.add(share, aggregator);
  // The MPI is about to use the buffer, and knows nothing of streams.
  if (sends_own_) mover_.wait_for_application();
  plan_next();
}

void Member::plan_next() {
  next_.reset();
  auto step = insist([&] { return schedule_.next(); });
  if (!step) return;
  Trip& trip = next_.emplace(Trip{});
  trip.step = std::move(*step);
  trip.slot = static_cast<int>(trips_++ % kDepth);
  const Plan::Seat& seat = exchange_.plan.seats[trip.step.aggregator];
  if (seat.leader != exchange_.leader) {
    trip.channel = Board::kOutbox;
    trip.by_message = exchange_.direct;
    trip.bounced = trip.by_message ? !sends_own_ : !board_pinned_;
    return;
  }
  trip.channel = seat.channel + 1;
  const Range packed = trip.portion().packed;
  const Bytes mean_run = share_.places.size() / share_.places.runs();
  Bytes commands = 0;
  if (board_pinned_ && mean_run >= kWideRow) {
    for_each_box(share_.places, packed,
                 [&](const Box& box) { commands += plain_ ? 1 : box.runs(); });
  }
  trip.bounced = commands == 0 || commands > 1 + packed.size() / kLongRun;
}

bool Member::advance() {
  bool progress = false;
  while (next_ && started_.size() < kDepth && begin(*next_)) {
    insist([&] { started_.push_back(std::move(*next_)); });
    plan_next();
    progress = true;
  }
  // One at a time, so that this rank's other roles get their turn.
  if (started_.empty() || !end(started_.front())) return progress;
  started_.pop_front();
  return true;
}

bool Member::invited(Trip& trip) const {
  trip.visit = exchange_.board.invitation(trip.channel, share_.neighbour, trip.step.ticket);
  return trip.visit.has_value();
}

void Member::start(const Trip& trip, std::byte* host) {
  attempt(exchange_.failure, [&] {
    mover_.start(trip.portion().packed, host);
    mover_.set(trip.slot);
  });
}

bool Member::begin(Trip& trip) {
  if (trip.by_message) return begin_message(trip);
  if (trip.bounced) {
    if (exchange_.writing()) start(trip, bounce(trip));
    return true;
  }
  if (!invited(trip)) return false;
  if (exchange_.writing() || !exchange_.board.spoilt(trip.visit->slot)) copy_in_place(trip);
  return true;
}

bool Member::end(Trip& trip) {
  if (trip.by_message) return end_message(trip);
  if (trip.bounced && !invited(trip)) return false;
  attempt(exchange_.failure, [&] { mover_.wait(trip.slot); });
  // A copy that was queued before the failure must not land in the slot once it is another's.
  if (exchange_.failure) mover_.abandon();
  const bool wanted = !exchange_.failure && !exchange_.board.spoilt(trip.visit->slot);
  if (trip.bounced && wanted) copy_through_bounce(trip);
  exchange_.board.leave(trip.visit->slot, share_.neighbour,
                        exchange_.writing() && exchange_.failure);
  if (trip.bounced && wanted && !exchange_.writing()) start(trip, bounce(trip));
  return true;
}

void Member::copy_in_place(const Trip& trip) {
  const Timed timed(Phase::pack);
  std::byte* data = exchange_.board.data(trip.visit->slot);
  if (trip.channel == Board::kOutbox) return start(trip, data + trip.visit->offset);
  const Bytes first = trip.portion().packed.begin;
  const Bytes image = -trip.step.window.begin;
  attempt(exchange_.failure, [&] {
    for_each_box(share_.places, trip.portion().packed, [&](const Box& box) {
      if (plain_) {
        const auto turned = [](Axis axis) { return Axis{axis.count, axis.packed_step, axis.step}; };
        mover_.start_box({job_.buffer().layout().origin() + first + box.packed, image + box.at,
                          box.width, turned(box.rows), turned(box.slices)},
                         data);
        return;
      }
      box.for_each_row([&](Bytes at, Bytes packed) {
        mover_.start({first + packed, first + packed + box.width}, data + (image + at));
      });
    });
    mover_.set(trip.slot);
  });
}

void Member::copy_through_bounce(const Trip& trip) {
  const Timed timed(Phase::pack);
  std::byte* data = exchange_.board.data(trip.visit->slot);
  if (trip.channel != Board::kOutbox) {
    return exchange_with_image(exchange_.direction, trip.portion(), trip.step.window, data,
                               bounce(trip));
  }
  data += trip.visit->offset;
  const bool out = exchange_.writing();
  std::memcpy(out ? data : bounce(trip), out ? bounce(trip) : data, trip.portion().packed.size());
}

bool Member::begin_message(Trip& trip) {
  const int peer = exchange_.plan.seats[trip.step.aggregator].rank;
  const Range packed = trip.portion().packed;
  std::byte* own = pointer_to(job_.buffer().origin() + packed.begin);
  if (exchange_.writing() && trip.bounced) {
    start(trip, bounce(trip));
  } else if (exchange_.writing()) {
    trip.message.send(exchange_, peer, own, packed.size(), exchange_.failure.has_value());
    trip.sent = true;
  } else {
    attempt(exchange_.failure, [&] { mover_.wait(trip.slot); });
    if (exchange_.failure) mover_.abandon();
    trip.message.receive(exchange_, peer, trip.bounced || exchange_.failure ? bounce(trip) : own,
                         packed.size());
  }
  return true;
}

bool Member::end_message(Trip& trip) {
  if (exchange_.writing() && !trip.sent) {
    attempt(exchange_.failure, [&] { mover_.wait(trip.slot); });
    trip.message.send(exchange_, exchange_.plan.seats[trip.step.aggregator].rank, bounce(trip),
                      trip.portion().packed.size(), exchange_.failure.has_value());
    trip.sent = true;
  }
  if (!trip.message.arrived(exchange_)) return false;
  if (!exchange_.writing() && trip.bounced && !trip.message.spoilt()) start(trip, bounce(trip));
  return true;
}

}  // namespace gpuio::native
