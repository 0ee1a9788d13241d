// A program of many calls on one file, as a value, and its check against the model.
#ifndef GPUIO_TEST_MPI_HARNESS_HISTORY_H_
#define GPUIO_TEST_MPI_HARNESS_HISTORY_H_

#include "fakes/preload/striped_fs/control.h"
#include "mpi/harness/scenario.h"

namespace suite {

// Every rank takes every step. The vectors have an item for each rank.
struct Step {
  enum Kind {
    kSetView,  // To each part's.
    kAccess,   // Returns, or starts, `call`. A split call also ends, after `delay_us`.
    kWait,     // For the accesses that began at the steps in `waits`, in that order.
    kBarrier,
    kSync,    // What makes each rank's writes visible to the others.
    kReopen,  // The same by closing the file. The view is lost.
    kResize,  // To `size`, between barriers.
    kAskSize,
  };

  // Each is open on the one file.
  enum Handle { kMain, kOfAllRanks, kOfOneRank };
  enum Waiting { kByWait, kByTests, kInThreads };

  Kind kind;
  const Call* call = nullptr;
  std::vector<Part> parts = {};
  std::vector<Numbers> waits = {};
  Numbers least_sizes = {};  // What kAskSize must have heard of.
  int64_t size = 0;
  int late_rank = -1;  // Sleeps first.
  int delay_us = 0;
  Handle handle = kMain;
  Waiting waiting = kByWait;
};

// It is correct under the MPI standard, and has one result.
struct History {
  StripedFs file_system;
  Hints hints;
  bool atomic = false;
  int handles = 1;
  int64_t file_size = 0;
  std::vector<Step> steps;

  std::string text() const;
};

// Collective. Checks each result, status and read, at the end every byte of the file,
// and that no byte has been written but those that calls gave.
void check(const History& history);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_HISTORY_H_
