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
  std::array<std::pair<const char*, const char*>, 4> lines_{};
  std::size_t count_ = 0;
};

// The storage under a call.
struct StorageTraits {
  FileSystem system = FileSystem::other;
  Stripes stripes;  // The file's own, or zeros.
  int node_ranks = 1;

  bool parallel() const { return system == FileSystem::lustre || system == FileSystem::gpfs; }

  // The real layout beats the hints. A parallel file system that gives none gets large stripes.
  Stripes stripes_or(Stripes hinted) const;

  // Runs at least this long are worth a request each.
  Bytes wide_run() const;
  bool is_wide(Bytes run, bool holes) const { return run >= wide_run() || (!holes && !parallel()); }

  // A rank's share of the requests that its node may have in flight.
  int most_requests() const;
};

// One rank's own transfer.
struct Facts {
  const Settings& settings;
  const Hints& hints;
  StorageTraits storage;
  Direction direction = Direction::write;

  Bytes size = 0;            // In memory.
  Bytes smallest_chunk = 1;  // For the MPI, which takes whole etypes.
  Bytes mean_run = 0;        // In the file.
  bool holes = false;        // In the file.
  bool etype_has_holes = false;
  bool scattered = false;  // In memory.
  bool on_host = false;
  bool converted = false;
  bool mpi_converts = false;  // The MPI's own view is external32.
  bool misplaced = false;

  bool nonblocking = false;
  bool deferred = false;
  bool among_peers = false;  // Other ranks may be writing its holes, and locks may be no help.
  bool at_shared_pointer = false;  // And not yet placed.
  bool pointer_is_ours = false;    // No other rank is using the shared pointer.
  bool atomic = false;
  bool inside_mpi = false;
  bool tied = false;
  bool threaded = false;
  bool can_end_later = false;  // Something can complete a request.
  bool writes_pending = false;
  bool reachable = true;  // False once our own descriptor has failed to open.
  bool takes_direct = true;
  bool has_locks = true;
};

struct Route {
  enum class Store {
    mpi,
    mpi_by_run,  // One call a run, so that the MPI rewrites no hole.
    mpi_shared,
    posix,
    none,  // The MPI would misplace the bytes, and there is no other way.
  };
  Store store = Store::mpi;
  PosixStore::Options posix;
  bool cufile = false;
  bool background = false;
  bool whole = false;  // One slot, whatever its size.

  int slots = 1;
  Bytes slot_size = 0;
  Bytes scratch = 0;    // For the spans of a scattered write.
  Bytes alignment = 0;  // Of the ends of chunks in the file. Zero lets the buffer's shape decide.
  double weight = 0;    // Its share of the engine.

  Reasons reasons;
};

Route choose(const Facts& facts);

// Whole stripes near `wanted`, or a fraction of one if two would not fit the budget.
Bytes request_size(Bytes stripe, Bytes wanted, Bytes budget);

// What gpuio_max_pinned leaves of `wanted`. Under a cap too small to use, nothing is pinned.
Bytes within_cap(const Settings& settings, Bytes wanted);

constexpr Bytes kMostScratch = 8 * kMiB;

}  // namespace gpuio
