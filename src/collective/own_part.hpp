#pragma once

#include "collective/party.hpp"

namespace gpuio {

// A rank's bytes in a collective that goes on after its call, if the rank moves them by itself.
// It takes no lock and rewrites no hole.
class OwnPart {
 public:
  // In the call, where the MPI's view is still the job's: finds the route. What cannot go on in the
  // background is moved now if `at_once`, and so are pieces too wide to gain from aggregation.
  // The party then has no job.
  void prepare(Party& party, bool can_end_later, bool at_once);

  // Before `prepare`: defers the job if it can. The party then has none.
  void defer(Party& party, bool can_end_later);

  // Whether the application's GPU work has ended.
  bool may_copy() { return have_passed(fences_); }

  // Moves the party's job, unless it has none. In the background, if it has been prepared for that.
  void start(Party& party);

  // Never waits. Passes a failure on to the party.
  bool finished(Party& party);
  Bytes moved() const { return moved_; }

 private:
  Route route_;
  Fences fences_;
  Operation::Pointer transfer_;
  Bytes moved_ = 0;
};

}  // namespace gpuio
