#pragma once

#include "engine/engine.hpp"
#include "independent/order.hpp"
#include "writebehind/arena.hpp"
#include "writebehind/snapshot.hpp"

namespace gpuio {

// Where some of a job's packed bytes wait to be written: on its GPU, or else in host memory.
class Copy {
 public:
  using Pointer = std::shared_ptr<Copy>;

  // Room for as much of `most` as the budgets have in one piece. Null if that is less than `least`.
  static Pointer reserve(const Job& job, Bytes most, Bytes least, bool may_be_on_device = true);

  Bytes room() const { return room_; }
  bool on_device() const { return snapshot_ != nullptr; }

  // Returns when the job's buffer has been read. In host memory, a later call appends.
  void fill(const Job& job, Range packed);
  bool filled() const { return filled_ > 0; }
  Bytes size() const { return filled_; }
  void give_back_the_rest();

  // Contiguous. Throws if a reset of the device has destroyed it.
  Buffer buffer() const;

  // An operation that fills the copy with all of the job once the application's GPU work has ended.
  static Operation::Pointer fill_later(const Pointer& copy, File& file, Job& job);

 private:
  std::unique_ptr<Snapshot> snapshot_;
  std::unique_ptr<ArenaLease> lease_;
  Bytes room_ = 0;
  Bytes filled_ = 0;
};

}  // namespace gpuio
