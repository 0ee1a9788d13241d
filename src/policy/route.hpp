// The one place with policy and tuning constants. Everything here is a pure function of its facts.
#pragma once

#include <array>

#include "file/hints.hpp"
#include "store/posix_store.hpp"

namespace gpuio {

// Why a slower path is taken, in the form "not direct: the view has holes".
class Reasons {
 public:
  void add(const char* start, const char* cause) { lines_.at(count_++) = {start, cause}; }
  // Tells the statistics, which print them when the file is closed.
  void report() const;

 private:
  std::array<std::pair<const char*, const char*>, 5> lines_{};
  std::size_t count_ = 0;
};

// The storage under a call.
struct StorageTraits {
  FileSystem system = FileSystem::mpi_only;
  Stripes stripes;  // The file's own, or zeros.
  int node_ranks = 1;

  bool parallel() const { return is_remote(system); }

  // The real layout beats the hints. A parallel file system that gives none gets large stripes.
  Stripes stripes_or(Stripes hinted) const;

  // Runs at least this long are worth a request each.
  Bytes wide_run() const;
  bool is_wide(Bytes run, bool holes) const {
    return run >= wide_run() || (!holes && !is_striped(system));
  }

  // Whether so many bytes in one stretch are to bypass the page cache.
  bool goes_direct(Automatic setting, Direction direction, Bytes size) const;
  // Whether writes that do not would take locks from other nodes.
  bool writers_contend(int nodes) const { return system == FileSystem::lustre && nodes > 1; }

  // A rank's share of the requests that its node may have in flight.
  int most_requests() const;
};

// The call that a transfer is for.
struct CallKind {
  bool nonblocking = false;
  bool can_end_later = false;  // Something can complete its request.
  bool deferred = false;
  bool collective = false;
  bool at_shared_pointer = false;  // And not yet placed.
  bool pointer_is_ours = false;    // No other rank is using the shared pointer.
};

// One rank's own transfer.
struct Facts {
  const Settings& settings;
  const Hints& hints;
  StorageTraits storage;
  CallKind call = {};
  Direction direction = Direction::write;

  Bytes size = 0;            // In memory.
  Bytes smallest_chunk = 1;  // For the MPI, which takes whole etypes.
  Bytes mean_run = 0;        // In the file.
  bool holes = false;        // In the file.
  bool backwards = false;
  bool scattered = false;  // In memory.
  bool on_host = false;
  bool converted = false;
  bool misplaced = false;

  int nodes = 1;
  bool atomic = false;
  bool mpi_runs_beside = false;  // Another thread may be in one of the MPI's own file calls.
  bool tied = false;
  bool device_idle = false;  // The bytes are one piece, and no GPU work comes before their copy.
  bool reachable = true;     // False if there is no descriptor.
  bool takes_direct = true;
};

struct Route {
  enum class Store {
    mpi,
    mpi_shared,
    posix,
    none,  // The MPI would misplace the bytes, and there is no other way.
  };
  Store store = Store::mpi;
  PosixStore::Options posix;
  bool cufile = false;
  bool background = false;
  bool brief = false;          // In the background, it is over sooner than a thread wakes.
  bool on_page_cache = false;  // A request is brief, and one at a time is enough.
  bool locks = false;          // For atomic mode: the range is locked from start to end.
  bool small = false;          // One copy and one request, with no pipeline.
  bool apart = false;          // In a collective, it would gain nothing from the other ranks.
  bool whole = false;          // One slot, whatever its size.

  int slots = 1;
  Bytes slot_size = 0;
  Bytes scratch = 0;    // For the spans of a scattered write.
  Bytes alignment = 0;  // Of the ends of chunks in the file. Zero lets the buffer's shape decide.
  double weight = 0;    // Its share of the engine.

  Reasons reasons;
};

Route choose(const Facts& facts);

PosixStore::Options posix_options(const StorageTraits& storage);

// Whether `choose` will look at `device_idle`, which costs a question to the driver.
bool may_end_at_once(const Facts& facts);

// The most that is moved by one copy and one request, with no pipeline.
constexpr Bytes kSmallCall = 64 * kKiB;

// From this size on, a shared file system is faster with several requests than with one.
constexpr Bytes kDeepCall = 2 * kMiB;

// Whole stripes near `wanted`, or a fraction of one if two would not fit the budget.
Bytes request_size(Bytes stripe, Bytes wanted, Bytes budget);

// What gpuio_max_pinned leaves of `wanted`. Under a cap too small to use, nothing is pinned.
Bytes within_cap(const Settings& settings, Bytes wanted);

constexpr Bytes kMostScratch = 8 * kMiB;

}  // namespace gpuio
