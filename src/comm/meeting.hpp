#pragma once

#include "comm/vote.hpp"
#include "support/threads.hpp"

namespace gpuio {

// Finds out whether every rank is waiting for a pending call at the same time, so that they can
// finish it together. A rank that is not there, perhaps because it is blocked in MPI_Recv until
// this one goes on, holds the others up only for a while, and all ranks reach the same answer.
//
// A first vote says that all have arrived. A rank leaves only after its second, so once they have,
// that one is sure to end. A rank that gives up answers no to both at once.
class Meeting {
 public:
  // Takes the next two votes of a detached call, which it may outlive.
  explicit Meeting(Call& call)
      : call_(call),
        arrived_(call_, Vote::Kind::greatest, &absent_, 1),
        staying_(call_, Vote::Kind::greatest, &leaving_, 1) {
    call = call_;
  }

  bool hold(Clock::time_point until) {
    bool heard = false;
    call_.wait([] { return false; },
               [&] { return (heard = arrived_.done()) || Clock::now() > until; });
    if (heard && absent_ == 0) {
      staying_.wait();
      return leaving_ == 0;
    }
    absent_ = leaving_ = 1;
    arrived_.answer_early();
    staying_.answer_early();
    return false;
  }

  // After `hold`: takes the others' messages, and returns whether they have all come.
  bool cleared() {
    call_.poll();
    return arrived_.done() && staying_.done();
  }

 private:
  Call call_;
  Bytes absent_ = 0;
  Bytes leaving_ = 0;
  Vote arrived_;
  Vote staying_;
};

}  // namespace gpuio
