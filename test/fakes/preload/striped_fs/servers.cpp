#include "fakes/preload/striped_fs/servers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <random>
#include <system_error>
#include <thread>

#include "fakes/preload/striped_fs/layout.h"

namespace striped_fs {
namespace {

using Counter = std::atomic<int64_t>;
using Writers = std::atomic<uint64_t>;  // A bit for each process.
using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;
using std::chrono::nanoseconds;

// Later stripes share the places of these.
constexpr int64_t kCountedStripes = 1 << 14;

int64_t now() { return nanoseconds(Clock::now().time_since_epoch()).count(); }

void raise_to(Counter& most, int64_t value) {
  int64_t seen = most;
  while (seen < value && !most.compare_exchange_weak(seen, value)) {
  }
}

// Takes the next turn at a server, and returns when that ends.
int64_t take_turn(Counter& free_at, int64_t arrival, int64_t bytes, int64_t rate) {
  if (rate == 0) return arrival;
  int64_t seen = free_at;
  int64_t end = 0;
  do {
    end = std::max(seen, arrival) + bytes * 1000 / rate;
  } while (!free_at.compare_exchange_weak(seen, end));
  return end;
}

int64_t number_of(uint64_t writers) { return __builtin_popcountll(writers); }

void sleep_up_to(int64_t most_us) {
  thread_local std::minstd_rand random(now());
  if (most_us > 0 && random() % 2 == 0)
    std::this_thread::sleep_for(microseconds(random() % most_us));
}

}  // namespace

// It starts as zeros. No lock guards it, so a job that is killed leaves it usable.
struct Servers::Shared {
  Counter processes;
  Counter link_free_at;
  std::array<Counter, kMostTargets> target_free_at;
  Counter trap_begin, trap_end, trap_error;
  Counter in_flight;

  Counter reads, writes, bytes_read, bytes_written, largest_request;
  Counter most_in_flight, most_in_flight_of_a_process, most_bytes_in_flight_of_a_process;
  Counter unaligned_writes, locks, unlocked_writes, trapped, held_too_long, stripes_used;
  std::array<Writers, kMostTargets> target_writers;
  std::array<Writers, kCountedStripes> stripe_writers;
};

Servers::Servers(const std::string& folder, const StripedFs& model) : model_(model) {
  const std::string path = folder + "/.striped-fs";
  const int file = openat(AT_FDCWD, path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* memory = file < 0 || ftruncate(file, sizeof(Shared)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  syscall(SYS_close, file);
  shared_ = static_cast<Shared*>(memory);
  own_bit_ = uint64_t{1} << (shared_->processes++ % 64);
}

Servers::~Servers() { munmap(shared_, sizeof(Shared)); }

ssize_t Servers::serve(const Request& request, const std::function<ssize_t()>& transfer) {
  const int old_errno = errno;
  count_in_flight(1, request.bytes);
  sleep_up_to(model_.jitter_us);
  int error = pass_trap(request);
  const int64_t arrival = now();
  // A read's length is known only afterwards. A write takes its place in the queue at once.
  int64_t end = error == 0 && request.writes ? queue(request, arrival) : arrival;
  const ssize_t moved = error == 0 ? transfer() : -1;
  if (moved < 0 && error == 0) error = errno;
  const Request served{request.writes, request.offset, std::max<int64_t>(moved, 0)};
  if (!request.writes) end = queue(served, arrival);
  count(served);
  std::this_thread::sleep_until(Clock::time_point(nanoseconds(end)) +
                                microseconds(model_.latency_us));
  count_in_flight(-1, -request.bytes);
  errno = moved < 0 ? error : old_errno;
  return moved;
}

int Servers::pass_trap(const Request& request) {
  const auto caught = [&] {
    return request.offset < shared_->trap_end &&
           request.offset + request.bytes > shared_->trap_begin;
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

void Servers::count(const Request& request) {
  ++(request.writes ? shared_->writes : shared_->reads);
  (request.writes ? shared_->bytes_written : shared_->bytes_read) += request.bytes;
  raise_to(shared_->largest_request, request.bytes);
  if (!request.writes || request.bytes == 0) return;
  const int64_t end = request.offset + request.bytes;
  if (stripe_at(model_, request.offset).begin != request.offset ||
      stripe_at(model_, end).begin != end)
    ++shared_->unaligned_writes;
  for (int64_t at = request.offset; at < end;) {
    const Stripe stripe = stripe_at(model_, at);
    const int64_t place = stripe.begin / model_.stripe_bytes % kCountedStripes;
    shared_->stripe_writers.at(place) |= own_bit_;
    shared_->target_writers.at(stripe.target) |= own_bit_;
    raise_to(shared_->stripes_used, place + 1);
    at = stripe.end;
  }
}

// Returns when the last of the request's stripes has been served.
int64_t Servers::queue(const Request& request, int64_t arrival) {
  int64_t last = take_turn(shared_->link_free_at, arrival, request.bytes, model_.link_rate);
  const int64_t end = request.offset + request.bytes;
  for (int64_t at = request.offset; at < end;) {
    const Stripe stripe = stripe_at(model_, at);
    last = std::max(last, take_turn(shared_->target_free_at.at(stripe.target), arrival,
                                    std::min(end, stripe.end) - at, model_.target_rate));
    at = stripe.end;
  }
  return last;
}

void Servers::count_lock() { ++shared_->locks; }
void Servers::count_unlocked_write() { ++shared_->unlocked_writes; }

void Servers::set_trap(const StripedFsTrap& trap) {
  // Requests that are held stay held if the new trap catches them too.
  if (trap.end == 0) shared_->trap_end = 0;
  shared_->trap_error = trap.error;
  shared_->trap_begin = trap.begin;
  shared_->trap_end = trap.end;
}

void Servers::reset() {
  Shared& s = *shared_;
  std::fill_n(s.stripe_writers.begin(), s.stripes_used.load(), 0);
  std::fill(s.target_writers.begin(), s.target_writers.end(), 0);
  for (Counter* counter :
       {&s.reads, &s.writes, &s.bytes_read, &s.bytes_written, &s.largest_request, &s.most_in_flight,
        &s.most_in_flight_of_a_process, &s.most_bytes_in_flight_of_a_process, &s.unaligned_writes,
        &s.locks, &s.unlocked_writes, &s.trapped, &s.held_too_long, &s.stripes_used})
    *counter = 0;
}

StripedFsReport Servers::report() const {
  const Shared& s = *shared_;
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
  report.locks = s.locks;
  report.unlocked_writes = s.unlocked_writes;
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
