// What a Flow (engine/flow.hpp) moves chunks between.
#pragma once

#include <thread>

#include "support/bytes.hpp"

namespace gpuio {

// One place in a Flow's ring, and the chunk that is in it.
struct Slot {
  static constexpr int kMost = 32;

  int index = 0;
  Range range;                // The chunk, in the file's representation of the data.
  std::byte* data = nullptr;  // Where the file's side finds or puts those bytes.
  Bytes moved = 0;            // All of them, unless a read meets the end of the file.
};

// A Source or a Store. It works on several slots at a time, and finishes them in order.
class Stage {
 public:
  virtual ~Stage() = default;

  // Returns false, having done nothing, if the work cannot start yet.
  virtual bool start(Slot& slot) = 0;

  // Never waits. Throws if the work has failed. After it has said true it is not asked again.
  virtual bool done(Slot& slot) = 0;

  // Returns when `done` is worth asking again.
  virtual void wait(const Slot& /*slot*/) { std::this_thread::yield(); }

  // Whether `start` does all of the work on the calling thread.
  virtual bool synchronous() const { return false; }
};

// A stage that is two methods of another object.
template <class Owner>
class StageOf final : public Stage {
 public:
  using Method = bool (Owner::*)(Slot&);
  StageOf(Owner& owner, Method start, Method done, bool synchronous = false)
      : owner_(owner), start_(start), done_(done), synchronous_(synchronous) {}

  bool start(Slot& slot) override { return (owner_.*start_)(slot); }
  bool done(Slot& slot) override { return done_ == nullptr || (owner_.*done_)(slot); }
  bool synchronous() const override { return synchronous_; }

 private:
  Owner& owner_;
  Method start_;
  Method done_;
  bool synchronous_;
};

}  // namespace gpuio
