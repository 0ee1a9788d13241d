#pragma once

#include <chrono>
#include <climits>

#include "policy/route.hpp"
#include "store/file_ops.h"

namespace gpuio {

// What the ranks of a collective hold, and the settings that shape it. A flag says "on some rank".
struct Survey {
  void merge(const Survey& other);

  // Of the ranks that have bytes to move.
  Range span{kNoLimit, 0};
  Bytes longest_span = 0;
  Bytes most_bytes = 0;
  Bytes all_bytes = 0;
  Bytes most_runs = 0;
  int first_rank = INT_MAX;
  int last_rank = 0;
  bool holes = false;
  bool narrow = false;
  bool off_stripes = false;
  bool backwards = false;
  bool irregular = false;   // Its places are too long a list to send at once.
  bool misplaced = false;   // By the MPI.
  bool uncuttable = false;  // A part of it that the MPI could take may leave a hole.
  bool not_gpu_aware = false;
  bool in_foreground = false;  // It cannot move them after the call.

  bool staged = false;       // The stock MPI could not run the call.
  bool taken = false;        // It is not the MPI's to convert.
  bool defers = false;       // The file has write-behind.
  bool cannot_hold = false;  // All of its bytes, to write them behind.
  bool atomic = false;
  bool converted = false;
  bool forced = false;  // By romio_cb_write or romio_cb_read.
  bool forbidden = false;
  bool vendor_locks = false;
  Automatic direct = Automatic::automatic;
  Strategy strategy = Strategy::automatic;

  Range deferred{kNoLimit, 0};  // Around the bytes that earlier calls have left waiting.
  Bytes depth = 0;
  Bytes cb_nodes = 0;
  Stripes hinted;
  Bytes buffer = kNoLimit;
  Bytes mpi_round = kNoLimit;  // How much of the file the MPI's collective takes at a time.
};

struct CollectiveFacts {
  const Survey& survey;
  StorageTraits storage;
  Direction direction = Direction::write;
  gpuio_manner manner = GPUIO_BLOCKING;
  int ranks = 1;
  int nodes = 1;
  bool works_in_background = true;  // The ranks' engines can reach each other.
  bool inside_mpi = false;
  bool mpi_trusted = true;
  bool failed = false;
  const char* declined = nullptr;  // Why gpuio's own two-phase I/O has turned out impossible.
};

// The windows that a member of two-phase I/O, or a node's outbox, has open at a time.
constexpr int kOpenWindows = 3;

// How two-phase I/O is to cut the file.
struct Demand {
  Range span;       // Of all ranks' bytes.
  Stripes stripes;  // With a count, each aggregator keeps to its own targets.
  int aggregators = 1;
  Bytes window = kMiB;       // Whole stripes, or a fraction of one.
  int slots = kOpenWindows;  // The windows that an aggregator has open.
};

// The same on every rank.
struct CollectiveRoute {
  enum class Way { alone, two_phase, delegate };
  Way way = Way::alone;

  bool deferred = false;    // The call returns once each rank has copied its bytes.
  bool background = false;  // A split call's begin returns after the survey.
  bool plans = false;       // The ranks vote on a plan before they exchange anything.
  bool verdict = true;      // They tell each other of their failures at the end.
  bool refreshes = false;   // Those who have written flush their caches, and all drop theirs.

  // For two-phase I/O.
  Demand demand;
  PosixStore::Options store;
  bool copies_at_once = false;  // Queueing a copy would take longer than making it.
  bool gpu_aware = false;

  // For `delegate`: how much of the file a round takes. With several rounds of its own in a call, a
  // ROMIO aggregator whose write fails leaves while its peers wait.
  Bytes round = 0;
  bool one_round = false;

  Reasons reasons;
};

CollectiveRoute choose(const CollectiveFacts& facts);

// The longest list of places, in words, that a rank sends for one exchange.
Bytes most_words(int ranks);

// However many files have collectives pending, only so many of a group of ranks hold windows.
constexpr int kMostAdmitted = 2;

// How long a rank with so many runs polls for its peers before it writes them one by one.
std::chrono::microseconds patience(Bytes runs);

// The size of a slot in which the MPI's collective is given runs of this length.
Bytes delegated_slot(Bytes mean_run, Bytes round);

}  // namespace gpuio
