#include "policy/route.hpp"

#include <algorithm>
#include <string>

#include "support/stage.hpp"
#include "support/statistics.hpp"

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
// From these on, Lustre 2.17 goes direct by itself. Older clients gain as much.
constexpr Bytes kDirectWriteOnLustre = 2 * kMiB;
constexpr Bytes kDirectReadOnLustre = 8 * kMiB;

constexpr const char* kAtomic = "the file is in atomic mode";
constexpr const char* kOnlyMpi = "only the MPI may use this file system";

bool writes(const Facts& facts) { return facts.direction == Direction::write; }

// A vendor's own locking modes can deadlock with a second descriptor.
bool may_use_descriptor(const Facts& facts) {
  return facts.reachable && facts.storage.system != FileSystem::mpi_only &&
         !facts.hints.vendor_locks;
}

bool is_brief(const Facts& facts, Bytes most) {
  return facts.storage.system == FileSystem::local && facts.size <= most;
}

const char* why_not_background(const Facts& facts) {
  const CallKind& call = facts.call;
  if (!facts.settings.background && !call.deferred) return "gpuio_background is off";
  if (call.at_shared_pointer) return "only the MPI can move the shared pointer";
  if (!call.can_end_later && !call.deferred) return "this MPI needs MPI_THREAD_MULTIPLE for that";
  if (facts.atomic) return kAtomic;
  if (may_end_at_once(facts) && (facts.on_host || facts.device_idle))
    return "the page cache takes so few bytes sooner than a thread wakes";
  return may_use_descriptor(facts) ? nullptr : kOnlyMpi;
}

Bytes budget_of(const Facts& facts) {
  return within_cap(facts.settings, facts.hints.cb_buffer_size);
}

const char* why_not_around_cache(const Facts& facts) {
  if (facts.atomic) return kAtomic;
  if (!may_use_descriptor(facts) || facts.call.at_shared_pointer) return kOnlyMpi;
  if (facts.size < kSmallestDirect) return "the call moves less than 1 MiB";
  if (facts.converted) return "the view is external32 or gpuio_float32";
  if (facts.holes && (facts.mean_run < kSmallestDirect || facts.settings.cufile))
    return "the view has holes";
  if (!facts.takes_direct) return "the file system refuses O_DIRECT";
  if (budget_of(facts) < (facts.scattered ? 4 : 2) * kPage)
    return "cb_buffer_size or gpuio_max_pinned is less than two pages";
  return nullptr;
}

Route::Store store_for(const Facts& facts, const Route& route) {
  using Store = Route::Store;
  const Store fallback = facts.misplaced                ? Store::none
                         : facts.call.at_shared_pointer ? Store::mpi_shared
                                                        : Store::mpi;
  if (facts.call.at_shared_pointer || !may_use_descriptor(facts)) return fallback;
  if (facts.misplaced) return Store::posix;
  // Atomic mode's lock is the process's, so only the MPI can keep its own threads out.
  if (facts.atomic && facts.mpi_runs_beside) return Store::mpi;
  // The MPI sieves a read whose pieces overlap, and we do not.
  return facts.backwards && !writes(facts) && !route.background ? Store::mpi : Store::posix;
}

void cut_for_one_request(const Facts& facts, Bytes budget, Route& route) {
  const Bytes stripe = facts.storage.stripes_or({facts.hints.striping_unit, 0}).size;
  Bytes size = facts.holes ? kLargeSlot : kCachedSlot;
  // These bytes need no slot, and so gain nothing from the cache.
  if (facts.on_host && !facts.scattered && !facts.converted) size = kLargeSlot;
  if (stripe > 0) size = round_up(kLargeSlot, stripe);
  // A driver such as DAOS's spreads each request over its servers.
  if (facts.storage.system == FileSystem::mpi_only) size = std::max(size, budget / 2);
  // Overlap takes two slots, unless that would split a stripe that fits whole.
  if (facts.size > std::min(size, budget) && size > budget / 2)
    size = std::max(budget / 2, stripe <= budget ? stripe : 0);
  route.slot_size = std::max<Bytes>(size, 1);
  route.slots = static_cast<int>(std::clamp<Bytes>(budget / route.slot_size, 1, kMostSlots));
  route.alignment = stripe > 0 && stripe <= size ? stripe : facts.scattered ? 0 : size;
  route.posix.depth = route.background && !route.brief ? 1 : 0;
}

void cut_for_many_requests(const Facts& facts, Bytes budget, Route& route) {
  const Bytes asked = std::min<Bytes>(facts.settings.depth, Slot::kMost - 1);
  const Bytes most = asked > 0 ? asked : facts.storage.most_requests();
  const Bytes stripe = facts.storage.stripes_or({facts.hints.striping_unit, 0}).size;
  const Bytes wanted = facts.storage.parallel() || asked > 0
                           ? budget / (asked > 0 ? asked + 1 : std::min(most + 1, kUsualDepth))
                           : std::min(kDeepSlot, budget / kMostSlots);
  route.slot_size = request_size(stripe, wanted, budget);
  // Each narrow run is a request of its own, so even a small call is spread over the threads.
  if (writes(facts) && facts.holes && facts.mean_run < facts.storage.wide_run())
    route.slot_size =
        std::clamp(facts.size / most, std::min(facts.mean_run, route.slot_size), route.slot_size);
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
  route.on_page_cache = !deep;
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

bool StorageTraits::goes_direct(Automatic setting, Direction direction, Bytes size) const {
  if (setting != Automatic::automatic) return setting == Automatic::yes;
  return system == FileSystem::lustre &&
         size >= (direction == Direction::write ? kDirectWriteOnLustre : kDirectReadOnLustre);
}

int StorageTraits::most_requests() const {
  return std::clamp(kMostRequestsOfNode / std::max(node_ranks, 1), 2, kMostRequestsOfRank);
}

bool may_end_at_once(const Facts& facts) {
  return facts.call.nonblocking && !facts.call.deferred && !facts.tied &&
         is_brief(facts, kSmallCall) && !(facts.holes && facts.call.collective);
}

PosixStore::Options posix_options(const StorageTraits& storage) {
  PosixStore::Options options;
  options.locks = storage.system == FileSystem::nfs;
  // Reading a gap in vain must cost less than one more request.
  options.reads_gaps_up_to = storage.parallel() ? 64 * kKiB : kPage;
  // A page fault costs about what two writes do. Between clients it is far dearer.
  if (storage.system == FileSystem::local) options.maps_runs_from = 16;
  options.maps_pitch_up_to = kPage / 2;
  return options;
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
  route.posix = posix_options(facts.storage);
  const CallKind& call = facts.call;
  const bool direct = facts.storage.goes_direct(facts.settings.direct, facts.direction,
                                                facts.holes ? facts.mean_run : facts.size);
  if (call.nonblocking || call.deferred) {
    const char* why = why_not_background(facts);
    if (why != nullptr)
      route.reasons.add(call.deferred ? "not deferred" : "in the foreground", why);
    route.background = why == nullptr;
    route.brief = is_brief(facts, kCachedSlot) && !call.deferred && !direct;
  }
  if (direct || facts.settings.cufile) {
    const char* why = why_not_around_cache(facts);
    if (why != nullptr && facts.settings.cufile) route.reasons.add("not cufile", why);
    if (why != nullptr && direct) route.reasons.add("not direct", why);
    route.cufile = why == nullptr && facts.settings.cufile && !call.deferred;
    route.posix.direct = why == nullptr && direct;
  }
  route.store = store_for(facts, route);
  route.locks = facts.atomic && route.store == Route::Store::posix;
  if (route.locks) route.posix.locks = false;
  if (call.at_shared_pointer && !call.pointer_is_ours) {
    route.reasons.add("not pipelined", "the call uses the shared pointer");
    route.whole = true;
  } else if (facts.atomic && !route.locks) {
    // One call is one indivisible access, and the MPI locks a call at a time.
    route.reasons.add("not pipelined", kAtomic);
    route.whole = true;
  }
  if (writes(facts) && facts.holes && !call.collective && facts.storage.parallel() &&
      facts.mean_run < kSmallCall) {
    route.reasons.add("each narrow piece is a request", "a collective call would merge them");
  }
  const bool contends =
      writes(facts) && facts.storage.writers_contend(facts.nodes) && !route.posix.direct;
  route.apart = facts.backwards || (facts.storage.is_wide(facts.mean_run, facts.holes) &&
                                    !contends && !(facts.holes && facts.hints.cb_nodes > 0));
  cut(facts, route);
  route.small = route.store == Route::Store::posix && route.slot_size == facts.size &&
                facts.size <= kSmallCall && !facts.scattered && !facts.converted && !route.locks &&
                !route.background;
  return route;
}

}  // namespace gpuio
