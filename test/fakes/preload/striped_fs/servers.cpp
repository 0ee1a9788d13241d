#include "fakes/preload/striped_fs/servers.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "fakes/preload/striped_fs/files.h"

namespace striped_fs {
namespace {

using Counter = std::atomic<int64_t>;
using Writers = std::atomic<uint64_t>;  // A bit for each process.
using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;
using std::chrono::nanoseconds;

// Later stripes share the places of these.
constexpr int64_t kCountedStripes = 1 << 14;

void raise_to(Counter& most, int64_t value) {
  int64_t seen = most;
  while (seen < value && !most.compare_exchange_weak(seen, value)) {
  }
}

int64_t number_of(uint64_t writers) { return __builtin_popcountll(writers); }

}  // namespace

int64_t now() { return nanoseconds(Clock::now().time_since_epoch()).count(); }

void sleep_until(int64_t time) {
  std::this_thread::sleep_until(Clock::time_point(nanoseconds(time)));
}

int64_t take_turn(Counter& free_at, int64_t arrival, int64_t bytes, int64_t rate) {
  if (rate == 0) return arrival;
  int64_t seen = free_at;
  int64_t end = 0;
  do {
    end = std::max(seen, arrival) + time_for(bytes, rate);
  } while (!free_at.compare_exchange_weak(seen, end));
  return end;
}

// No lock guards it, so a job that is killed leaves it usable.
struct Servers::State {
  Counter processes;
  std::array<Counter, kMostNodes> link_free_at;
  std::array<Counter, kMetadataServer + 1> target_free_at;
  Counter trap_begin, trap_end, trap_error;
  Counter in_flight;

  Counter reads, writes, direct_reads, direct_writes, bytes_read, bytes_written, largest_request;
  Counter most_in_flight, most_in_flight_of_a_process, most_bytes_in_flight_of_a_process;
  Counter unaligned_writes, trapped, held_too_long, stripes_used;
  std::array<Counter, kEvents> events;
  std::array<Writers, kMetadataServer + 1> target_writers;
  std::array<Writers, kCountedStripes> stripe_writers;
};

Servers::Servers(const std::string& folder, const StripedFs& model)
    : model_(model), shared_(folder + "/.striped-fs", [this](State& state) {
        own_bit_ = uint64_t{1} << (state.processes++ % 64);
      }) {}

Servers::~Servers() = default;

int64_t Servers::queue(int64_t node, int64_t target, bool writes, int64_t bytes, int64_t arrival) {
  if (writes) count(kTargetWrite, (bytes + kLargestTargetWrite - 1) / kLargestTargetWrite);
  const int64_t on_link =
      take_turn(shared_->link_free_at.at(node % kMostNodes), arrival, bytes, model_.link_rate);
  if (target < 0) return on_link;
  return std::max(
      on_link, take_turn(shared_->target_free_at.at(target), arrival, bytes, model_.target_rate));
}

int Servers::pass_trap(const Request& request) {
  const auto caught = [&] {
    return request.offset < shared_->trap_end && request.end() > shared_->trap_begin;
  };
  if (!caught()) return 0;
  ++shared_->trapped;
  const auto give_up = Clock::now() + std::chrono::seconds(10);
  while (caught()) {
    if (const int64_t error = shared_->trap_error) return static_cast<int>(error);
    if (Clock::now() > give_up) {
      ++shared_->held_too_long;
      shared_->trap_end = 0;  // The test has failed, and need not wait again.
    }
    std::this_thread::sleep_for(microseconds(500));
  }
  return 0;
}

void Servers::count_in_flight(int64_t requests, int64_t bytes) {
  raise_to(shared_->most_in_flight, shared_->in_flight += requests);
  raise_to(shared_->most_in_flight_of_a_process, in_flight_ += requests);
  raise_to(shared_->most_bytes_in_flight_of_a_process, bytes_in_flight_ += bytes);
}

void Servers::count(const Request& request, const Layout& layout) {
  ++(request.writes ? shared_->writes : shared_->reads);
  if (request.direct) ++(request.writes ? shared_->direct_writes : shared_->direct_reads);
  (request.writes ? shared_->bytes_written : shared_->bytes_read) += request.bytes;
  raise_to(shared_->largest_request, request.bytes);
  if (!request.writes || request.bytes == 0) return;
  const auto stripe_of = [&](int64_t offset) { return stripe_at(layout, model_.targets, offset); };
  if (stripe_of(request.offset).begin != request.offset ||
      stripe_of(request.end() - 1).end != request.end())
    ++shared_->unaligned_writes;
  const int64_t unit = smallest_stripe(layout);
  for (int64_t at = request.offset; at < request.end();) {
    const Piece stripe = stripe_of(at);
    const int64_t place = stripe.begin / unit % kCountedStripes;
    shared_->stripe_writers.at(place) |= own_bit_;
    shared_->target_writers.at(stripe.target) |= own_bit_;
    raise_to(shared_->stripes_used, place + 1);
    at = stripe.end;
  }
}

void Servers::count(Event event, int64_t times) { shared_->events.at(event) += times; }

void Servers::set_trap(const StripedFsTrap& trap) {
  // Requests that are held stay held if the new trap catches them too.
  if (trap.end == 0) shared_->trap_end = 0;
  shared_->trap_error = trap.error;
  shared_->trap_begin = trap.begin;
  shared_->trap_end = trap.end;
}

void Servers::reset() {
  State& s = *shared_;
  std::fill(s.events.begin(), s.events.end(), 0);
  std::fill_n(s.stripe_writers.begin(), s.stripes_used.load(), 0);
  std::fill(s.target_writers.begin(), s.target_writers.end(), 0);
  for (Counter* counter :
       {&s.reads, &s.writes, &s.bytes_read, &s.bytes_written, &s.largest_request, &s.most_in_flight,
        &s.most_in_flight_of_a_process, &s.most_bytes_in_flight_of_a_process, &s.unaligned_writes,
        &s.direct_reads, &s.direct_writes, &s.trapped, &s.held_too_long, &s.stripes_used})
    *counter = 0;
}

StripedFsReport Servers::report() const {
  const State& s = *shared_;
  StripedFsReport report{};
  report.reads = s.reads;
  report.writes = s.writes;
  report.bytes_read = s.bytes_read;
  report.bytes_written = s.bytes_written;
  report.largest_request = s.largest_request;
  report.in_flight = s.in_flight;
  report.most_in_flight = s.most_in_flight;
  report.most_in_flight_of_a_process = s.most_in_flight_of_a_process;
  report.most_bytes_in_flight_of_a_process = s.most_bytes_in_flight_of_a_process;
  report.unaligned_writes = s.unaligned_writes;
  report.locks = s.events[kLock];
  report.unlocked_writes = s.events[kUnlockedWrite];
  report.direct_reads = s.direct_reads;
  report.direct_writes = s.direct_writes;
  report.target_writes = s.events[kTargetWrite];
  report.extent_locks = s.events[kExtentLock];
  report.callbacks = s.events[kCallback];
  report.size_queries = s.events[kSizeQuery];
  report.trapped = s.trapped;
  report.held_too_long = s.held_too_long;
  for (int64_t place = 0; place < s.stripes_used; ++place) {
    const int64_t writers = number_of(s.stripe_writers.at(place));
    if (writers > 1) ++report.shared_stripes;
    report.most_writers_of_a_stripe = std::max(report.most_writers_of_a_stripe, writers);
  }
  uint64_t all = 0;
  for (const Writers& writers : s.target_writers) {
    all |= writers;
    report.most_writers_of_a_target = std::max(report.most_writers_of_a_target, number_of(writers));
  }
  report.writers = number_of(all);
  return report;
}

}  // namespace striped_fs
