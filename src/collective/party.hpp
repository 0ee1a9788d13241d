#pragma once

#include "independent/transfer.hpp"
#include "policy/collective_route.hpp"
#include "writebehind/copy.hpp"

namespace gpuio {

// What one rank has found out about its own buffer.
struct Classified {
  std::optional<Memory> memory;
  std::optional<Failure> failure;
  bool staged = false;  // The MPI cannot be given the call as it is.

  // Throws the failure. Classifies the buffer now if that has not been done.
  Memory take(const gpuio_access& access);
};

// One rank's part in one collective call, from the survey to the last vote.
struct Party {
  Party(File& in, const gpuio_access& access)
      : file(in),
        call(in.team()),
        direction(direction_of(access)),
        nonblocking(access.manner == GPUIO_NONBLOCKING) {}

  // Fills in the survey, for a vote. Without a job this rank moves no bytes together with others.
  void describe();
  // After that vote: cuts a read short at the end of the file.
  void take_in_survey();

  // These follow from the survey alone, and so are the same on every rank.
  CollectiveRoute route() const;
  void start_two_phase(const CollectiveRoute& route);

  // Advances the two-phase I/O until the ranks have agreed on it, or until it has finished.
  void wait_for_two_phase(bool to_the_end);

  // Whether this rank's pieces are too wide to gain from aggregation.
  bool is_wide() const {
    return job && storage_of(file, job->span()).is_wide(job->mean_run(), job->has_holes());
  }

  Bytes bytes() const { return job ? job->valid().packed : 0; }

  File& file;
  Call call;
  Direction direction;
  bool nonblocking;
  Copy::Pointer copy;  // For write-behind.
  std::optional<Job> job;
  std::optional<Failure> failure;
  Survey survey;
  std::unique_ptr<twophase::TwoPhase> two_phase;
};

}  // namespace gpuio
