#pragma once

#include "independent/transfer.hpp"
#include "policy/collective_route.hpp"

namespace gpuio {

// What one rank brings to one collective call.
struct Participant {
  Participant(File& in, const gpuio_access& access)
      : file(in), channel(in.team()), direction(direction_of(access)), manner(access.manner) {}

  // Fills in this rank's record for the survey.
  void describe();

  // These follow from the survey's result, and so are the same on every rank.
  CollectiveFacts facts() const;

  bool has_bytes() const { return job && job->all().stored() > 0; }
  Bytes bytes() const { return job ? job->valid().packed : 0; }

  File& file;
  Channel channel;
  Direction direction;
  gpuio_manner manner;
  std::optional<Job> job;  // Without one, it moves no bytes together with the others.
  std::optional<Failure> failure;
  Survey survey;
};

}  // namespace gpuio
