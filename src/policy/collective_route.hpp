#pragma once

#include "collective/two_phase.hpp"
#include "policy/route.hpp"

namespace gpuio {

// What the ranks of a collective hold, and the settings that shape it. A vote makes each number the
// greatest of any rank's, so a flag says "on some rank", and the least of something is negated.
struct Survey {
  Bytes* record() { return &failed; }
  static constexpr int size() { return sizeof(Survey) / sizeof(Bytes); }

  Range span() const { return {-minus_begin, end}; }

  Bytes failed = 0;
  Bytes staged = 0;      // The MPI cannot be given the call as it is.
  Bytes unsurveyed = 0;  // A rank with a host buffer has not filled in everything.

  // Of the ranks that have bytes to move.
  Bytes minus_begin = -kNoLimit;
  Bytes end = 0;
  Bytes longest_span = 0;
  Bytes most_runs = 0;
  Bytes holes = 0;
  Bytes narrow = 0;
  Bytes off_stripes = 0;
  Bytes backwards = 0;
  Bytes misplaced = 0;
  Bytes lacks_locks = 0;
  Bytes last_rank = 0;
  Bytes minus_first_rank = -kNoLimit;
  Bytes file_size = 0;  // For a read.

  Bytes defers = 0;  // The file has write-behind.
  Bytes cannot_defer = 0;
  Bytes cannot_hold = 0;  // All of its bytes.
  Bytes minus_deferred_begin = -kNoLimit;
  Bytes deferred_end = 0;

  Bytes atomic = 0;
  Bytes converted = 0;
  Bytes not_gpu_aware = 0;
  Bytes strategy = 0;
  Bytes forced = 0;  // By romio_cb_write or romio_cb_read.
  Bytes forbidden = 0;
  Bytes no_sieving = 0;
  Bytes vendor_locks = 0;
  Bytes no_background = 0;
  Bytes direct = 0;
  Bytes depth = 0;
  Bytes minus_buffer = -kNoLimit;
  Bytes cb_nodes = 0;
  Bytes striping_unit = 0;
  Bytes striping_factor = 0;
  Bytes minus_mpi_round = -kNoLimit;  // How much of the file the MPI's collective takes at a time.
};

struct CollectiveFacts {
  const Survey& survey;
  StorageTraits storage;
  Direction direction = Direction::write;
  int ranks = 1;
  int nodes = 1;
  bool nonblocking = false;
  bool inside_mpi = false;
  bool mpi_trusted = true;
  const char* declined = nullptr;  // Why gpuio's own two-phase I/O has turned out impossible.
};

// The same on every rank.
struct CollectiveRoute {
  enum class Way { alone, native, delegate };
  Way way = Way::alone;

  twophase::TwoPhase::Terms terms;

  // For `delegate`: how much of the file a round takes. With several rounds of its own in a call, a
  // ROMIO aggregator whose write fails leaves while its peers wait.
  Bytes round = 0;
  bool one_round = false;
  // ROMIO rewrites holes whatever the hints say, so the ranks move alone if they leave any.
  bool only_without_holes = false;
  // ROMIO compares only neighbouring ranks. If one with no bytes in a round stands between two that
  // interleave, it has those sieve each other's bytes, under locks that may be local to each node.
  bool forces_aggregation = false;

  Reasons reasons;
};

CollectiveRoute choose(const CollectiveFacts& facts);

}  // namespace gpuio
