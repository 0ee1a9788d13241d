#pragma once

#include "collective/exchange.hpp"
#include "collective/window.hpp"
#include "engine/flow.hpp"
#include "memory/pool.hpp"
#include "store/posix_store.hpp"

namespace gpuio::twophase {

// How an aggregator uses the file.
struct Storing {
  int depth = 0;  // As for IoQueue.
  bool direct = false;
  // A window's holes are read and written back if its runs are on average closer than this.
  Bytes fills_holes_below = 0;
  // If it is set, it is offered each run of a write first, and returns whether it has taken it.
  std::function<bool(Range run, const std::byte* data)> defer;
};

// Assembles windows in shared memory and writes them, or reads them and hands them out. While some
// are in the file system, the ranks are busy with the next ones.
class Aggregator {
 public:
  // `shares` are those that reach this aggregator's domains, by node and rank. `messages` has a
  // window's worth for each slot, if there are other nodes.
  Aggregator(const Exchange& exchange, int index, const std::vector<Share>& shares,
             SharedMemory::Pointer block, std::byte* messages, Descriptor& file,
             const Storing& storing);

  // Moves the messages and the holes of all open windows. Returns whether anything has happened.
  bool tend();
  Flow& flow() { return flow_; }

 private:
  // One message's worth of portions from another node.
  struct Batch {
    int peer;
    std::vector<Portion> portions;
    std::byte* packed = nullptr;
    Message message{};
  };

  struct Window {
    Step step;
    Slot slot;
    std::vector<Range> runs;  // What a write puts in the file, or a read takes from it.
    std::vector<Batch> batches;
    std::size_t posted = 0;
    std::size_t collected = 0;
    bool loading = false;  // Its holes are being read.
    bool storing = false;
    bool lost = false;
  };

  bool cut(Slot& slot);
  bool open(Slot& slot);
  void invite(Window& window);
  bool exchanged(Slot& slot);
  bool start_request(Slot& slot);
  bool request_done(Slot& slot);
  Bytes move(Direction direction, const Slot& slot);
  bool post(Window& window);
  bool collect(Window& window);
  void pack_or_unpack(const Window& window, const Batch& batch) const;

  const Exchange& exchange_;
  const Storing& storing_;
  WindowSlots slots_of_node_;
  std::byte* messages_;
  Schedule schedule_;
  Coverage coverage_;
  std::vector<Window> windows_;
  Bytes opened_ = 0;  // Windows that have entered the ranks' stage, and left it.
  Bytes closed_ = 0;
  RunMover runs_;
  IoQueue holes_;
  IoQueue requests_;
  StageOf<Aggregator> ranks_{*this, &Aggregator::open, &Aggregator::exchanged};
  StageOf<Aggregator> file_;
  Flow flow_;
};

}  // namespace gpuio::twophase
