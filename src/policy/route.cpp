#include "policy/route.hpp"

#include <algorithm>
#include <string>

namespace gpuio {
namespace {

// A slot that stays in the CPU's cache between its copy and its system call is fastest on a page
// cache. Servers and ROMIO's strided code have a cost per call, and want larger ones.
constexpr Bytes kCachedSlot = kMiB;
constexpr Bytes kLargeSlot = 4 * kMiB;
constexpr Bytes kMostSlots = 4;
// A disk or a server is at its fastest with several large requests in flight.
constexpr Bytes kDeepSlot = 2 * kMiB;
constexpr Bytes kUsualDepth = 8;
constexpr int kMostRequestsOfRank = 16;
constexpr int kMostRequestsOfNode = 64;
// Below this, the wait for the disk costs more than the copy into the page cache.
constexpr Bytes kSmallestDirect = kMiB;

constexpr Bytes kSoonerThanAThread = 64 * kKiB;

constexpr const char* kAtomic = "the file is in atomic mode";
constexpr const char* kOnlyMpi = "only the MPI may use this file system";

bool writes(const Facts& facts) { return facts.direction == Direction::write; }

// A vendor's own locking modes can deadlock with a second descriptor.
bool may_use_descriptor(const Facts& facts) {
  return facts.reachable && facts.storage.system != FileSystem::other && !facts.hints.vendor_locks;
}

// The MPI writes a view with holes by reading the holes and writing them back, under a lock. That
// would undo a write that takes no lock, or whose lock the other node cannot see. Where there are
// no locks, ROMIO ends the job.
bool must_spare_holes(const Facts& facts) {
  if (!writes(facts) || facts.atomic) return false;
  return !facts.has_locks || (facts.holes && (facts.among_peers || facts.writes_pending));
}

// We make a system call for each piece. For these, the MPI's data sieving is done ten times sooner.
bool in_tiny_pieces(const Facts& facts) {
  constexpr Bytes kTiny = 256;
  constexpr Bytes kMany = 65536;
  return writes(facts) && facts.holes && facts.mean_run < kTiny &&
         facts.size > kMany * facts.mean_run;
}

const char* why_not_background(const Facts& facts) {
  if (!facts.settings.background && !facts.deferred) return "gpuio_background is off";
  if (facts.at_shared_pointer) return "only the MPI can move the shared pointer";
  if (!facts.can_end_later && !facts.deferred) return "this MPI needs MPI_THREAD_MULTIPLE for that";
  if (facts.atomic) return kAtomic;
  if (facts.on_host && facts.storage.system == FileSystem::local && !facts.holes &&
      facts.size <= kSoonerThanAThread) {
    return "the page cache takes so few bytes sooner than a thread wakes";
  }
  if (in_tiny_pieces(facts) && !facts.tied && !must_spare_holes(facts))
    return "the view has many tiny pieces";
  return may_use_descriptor(facts) ? nullptr : kOnlyMpi;
}

Bytes budget_of(const Facts& facts) {
  return within_cap(facts.settings, facts.hints.cb_buffer_size);
}

const char* why_not_around_cache(const Facts& facts) {
  if (facts.atomic) return kAtomic;
  if (!may_use_descriptor(facts) || facts.at_shared_pointer) return kOnlyMpi;
  if (facts.size < kSmallestDirect) return "the call moves less than 1 MiB";
  if (facts.converted) return "the view is external32 or gpuio_float32";
  if (facts.holes) return "the view has holes";
  if (!facts.takes_direct) return "the file system refuses O_DIRECT";
  if (budget_of(facts) < (facts.scattered ? 4 : 2) * kPage)
    return "cb_buffer_size or gpuio_max_pinned is less than two pages";
  return nullptr;
}

// The MPI makes one request at a time. It is still the better at writing narrow pieces.
bool gains_from_depth(const Facts& facts) {
  const Bytes depth = facts.settings.depth;
  return (depth > 0 ? depth > 1 || facts.storage.parallel() : facts.storage.parallel()) &&
         !facts.atomic && facts.size > kDeepSlot &&
         (!writes(facts) || !facts.holes || facts.mean_run >= facts.storage.wide_run());
}

// Under external32, MPICH copies even plain bytes to a buffer of its own, one at a time. That takes
// several times as long as a page cache does to store them.
bool mpi_would_repack(const Facts& facts) {
  return facts.mpi_converts && !facts.atomic && !facts.holes && facts.size > kCachedSlot;
}

Route::Store store_for(const Facts& facts, const Route& route) {
  using Store = Route::Store;
  const bool descriptor = may_use_descriptor(facts);
  if (facts.at_shared_pointer) return facts.misplaced ? Store::none : Store::mpi_shared;
  if (facts.misplaced) return descriptor ? Store::posix : Store::none;
  if (must_spare_holes(facts)) {
    // For a rank's own bytes our descriptor is as good as the MPI's, and needs no lock. The MPI
    // cannot be given less than an etype.
    const bool as_good = facts.hints.mpi_is_plain_posix || facts.etype_has_holes;
    return descriptor || (as_good && facts.reachable) ? Store::posix : Store::mpi_by_run;
  }
  const bool wanted = route.background || route.cufile || route.posix.direct ||
                      gains_from_depth(facts) || mpi_would_repack(facts);
  return descriptor && wanted ? Store::posix : Store::mpi;
}

// A collective never depends on locks. Other writes take them where another process's MPI may be
// sieving, and always on a page cache, where they are cheap.
Locks locks_for(const Facts& facts) {
  if (facts.atomic) return Locks::atomic;
  const bool later = facts.nonblocking || facts.deferred;
  const bool cheap = later && facts.storage.system == FileSystem::local;
  return !facts.among_peers && (facts.holes || cheap) ? Locks::against_sieving : Locks::none;
}

void cut_for_one_request(const Facts& facts, Bytes budget, Route& route) {
  const Bytes stripe = facts.storage.stripes_or({facts.hints.striping_unit, 0}).size;
  Bytes size = facts.holes ? kLargeSlot : kCachedSlot;
  // These bytes need no slot, and so gain nothing from the cache.
  if (facts.on_host && !facts.scattered && !facts.converted) size = kLargeSlot;
  if (stripe > 0) size = round_up(kLargeSlot, stripe);
  // Overlap takes two slots, unless that would split a stripe that fits whole.
  if (facts.size > std::min(size, budget) && size > budget / 2)
    size = std::max(budget / 2, stripe <= budget ? stripe : 0);
  route.slot_size = std::max<Bytes>(size, 1);
  route.slots = static_cast<int>(std::clamp<Bytes>(budget / route.slot_size, 1, kMostSlots));
  route.alignment = stripe > 0 && stripe <= size ? stripe : facts.scattered ? 0 : size;
  route.posix.depth = route.background ? 1 : 0;
}

void cut_for_many_requests(const Facts& facts, Bytes budget, Route& route) {
  const Bytes asked = std::min<Bytes>(facts.settings.depth, Slot::kMost - 1);
  const Bytes most = asked > 0 ? asked : facts.storage.most_requests();
  const Bytes stripe = facts.storage.stripes_or({facts.hints.striping_unit, 0}).size;
  const Bytes wanted = facts.storage.parallel() || asked > 0
                           ? budget / (asked > 0 ? asked + 1 : std::min(most + 1, kUsualDepth))
                           : std::min(kDeepSlot, budget / kMostSlots);
  route.slot_size = request_size(stripe, wanted, budget);
  if (route.posix.direct) route.slot_size = std::max(round_down(route.slot_size, kPage), kPage);
  route.slots = static_cast<int>(std::clamp<Bytes>(budget / route.slot_size, 1, most + 1));
  route.alignment = route.slot_size;
  route.posix.depth = static_cast<int>(std::min<Bytes>(route.slots, most));
}

void cut(const Facts& facts, Route& route) {
  const bool posix = route.store == Route::Store::posix;
  const bool deep =
      posix && (facts.storage.parallel() || route.posix.direct || facts.settings.depth > 0);
  Bytes budget = route.whole ? within_cap(facts.settings, 2 * kMostScratch) : budget_of(facts);
  if (writes(facts) && facts.scattered)
    route.scratch = std::min(budget / (deep && facts.storage.parallel() ? 4 : 2), kMostScratch);
  budget -= route.scratch;
  route.weight = 0.5;
  if (route.whole) {
    route.slot_size = facts.size;
    return;
  }
  (deep ? cut_for_many_requests : cut_for_one_request)(facts, budget, route);
  if (!posix || facts.converted) route.slot_size = std::max(route.slot_size, facts.smallest_chunk);
  // Direct I/O gives an unaligned start a slot of its own.
  const bool fits_one = facts.size <= route.slot_size && !route.posix.direct;
  const Bytes useful = fits_one ? 1 : divide_up(facts.size, route.slot_size) + 2;
  route.slots = static_cast<int>(
      std::min({Bytes{route.slots}, useful, std::max<Bytes>(budget / route.slot_size, 1)}));
  if (fits_one) route.slot_size = facts.size;
  if (fits_one && !route.background) route.posix.depth = 0;
  // Two calls can always run side by side, and more if they have few requests in flight.
  if (deep) {
    const double requests = std::min(route.slots, route.posix.depth);
    route.weight = std::min(route.weight, requests / facts.storage.most_requests());
  }
}

}  // namespace

void Reasons::report() const {
  if (Statistics::current() == nullptr) return;
  for (std::size_t i = 0; i < count_; ++i)
    because(std::string(lines_[i].first) + ": " + lines_[i].second);
}

Stripes StorageTraits::stripes_or(Stripes hinted) const {
  if (stripes.size > 0) return stripes;
  if (hinted.size > 0) return hinted;
  return {parallel() ? kDeepSlot : 0, 0};
}

Bytes StorageTraits::wide_run() const {
  return parallel() ? std::max(stripes.size, kMiB) : 32 * kKiB;
}

int StorageTraits::most_requests() const {
  return std::clamp(kMostRequestsOfNode / std::max(node_ranks, 1), 2, kMostRequestsOfRank);
}

Bytes request_size(Bytes stripe, Bytes wanted, Bytes budget) {
  if (stripe == 0) return std::max<Bytes>(wanted > kPage ? round_down(wanted, kPage) : wanted, 1);
  if (stripe <= budget / 2) return std::max(round_down(wanted, stripe), stripe);
  while (stripe > std::max<Bytes>(budget / 3, 1)) stripe = divide_up(stripe, 2);
  return stripe;
}

Bytes within_cap(const Settings& settings, Bytes wanted) {
  const Bytes cap = round_down(settings.max_pinned, 2 * kPage);
  return cap == 0 ? wanted : std::min(wanted, cap);
}

Route choose(const Facts& facts) {
  Route route;
  if (facts.nonblocking || facts.deferred) {
    const char* why = why_not_background(facts);
    if (why != nullptr)
      route.reasons.add(facts.deferred ? "not deferred" : "in the foreground", why);
    route.background = why == nullptr;
  }
  if (facts.settings.direct || facts.settings.cufile) {
    const char* why = why_not_around_cache(facts);
    if (why != nullptr && facts.settings.cufile) route.reasons.add("not cufile", why);
    if (why != nullptr && facts.settings.direct) route.reasons.add("not direct", why);
    route.cufile = why == nullptr && facts.settings.cufile && !facts.deferred;
    route.posix.direct = why == nullptr && facts.settings.direct;
  }
  route.store = store_for(facts, route);
  route.posix.locks = locks_for(facts);
  route.posix.threaded = facts.threaded;
  // Reading a gap in vain must cost less than one more request.
  route.posix.reads_gaps_up_to = facts.storage.parallel() ? 64 * kKiB : kPage;

  // In atomic mode one call is one indivisible access, and the MPI locks a call at a time. Inside
  // the MPI we can hold its lock ourselves.
  if (facts.at_shared_pointer && !facts.pointer_is_ours) {
    route.reasons.add("not pipelined", "the call uses the shared pointer");
    route.whole = true;
  } else if (facts.atomic && (!facts.inside_mpi || facts.misplaced)) {
    route.reasons.add("not pipelined", kAtomic);
    route.whole = true;
  }
  cut(facts, route);
  return route;
}

}  // namespace gpuio
