#pragma once

#include "collective/exchange.hpp"
#include "collective/window.hpp"
#include "engine/flow.hpp"
#include "memory/pool.hpp"
#include "store/io_queue.hpp"
#include "store/posix_store.hpp"

namespace gpuio::twophase {

// Assembles windows in shared memory and writes them, or reads them and hands them out. While some
// are in the file system, the ranks are busy with the next ones.
class Aggregator {
 public:
  // `shares` are those that reach this aggregator's domains, by node and rank. `messages` has a
  // window's worth for each slot, if there are other nodes.
  Aggregator(const Exchange& exchange, int index, const std::vector<Share>& shares,
             SharedMemory::Pointer block, std::byte* messages, Descriptor& file,
             const CollectiveRoute& route);

  // Moves the messages of all open windows. Returns whether anything has happened.
  bool tend();
  Flow& flow() { return flow_; }
  // After the flow: flushes a cache that other clients do not see. Returns whether that is over.
  bool flushed();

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
    Bytes origin = 0;     // Of the runs, in the file.
    Coverage::Runs runs;  // What a write puts in the file, or a read takes from it.
    std::vector<Batch> batches;
    std::size_t posted = 0;
    std::size_t collected = 0;
    bool storing = false;
    bool lost = false;
  };

  bool cut(Slot& slot);
  bool open(Slot& slot);
  bool exchanged(Slot& slot);
  bool start_request(Slot& slot);
  bool request_done(Slot& slot);
  Bytes move(const Slot& slot);
  bool post(Window& window);
  bool collect(Window& window);
  void pack_or_unpack(const Window& window, const Batch& batch) const;

  const Exchange& exchange_;
  WindowSlots slots_of_node_;
  std::byte* messages_;
  Schedule schedule_;
  Coverage coverage_;
  std::vector<Window> windows_;
  Bytes opened_ = 0;  // Windows that have entered the ranks' stage, and left it.
  Bytes closed_ = 0;
  PosixStore store_;
  std::optional<IoQueue> flush_;
  std::optional<Slot> flushing_;
  IoQueue requests_;
  StageOf<Aggregator> ranks_{*this, &Aggregator::open, &Aggregator::exchanged};
  StageOf<Aggregator> file_;
  Flow flow_;
};

}  // namespace gpuio::twophase
