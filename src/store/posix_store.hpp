#pragma once

#include "layout/layout.hpp"
#include "store/descriptor.hpp"
#include "store/io_queue.hpp"

namespace gpuio {

enum class Locks {
  none,
  against_sieving,  // Writes, where the file system has locks.
  atomic,           // Reads and writes, or the request fails.
};

// Moves runs of a file through our own descriptor, around the page cache where it is asked to and
// can. Any thread may use it.
class RunMover {
 public:
  RunMover(Descriptor& file, bool direct) : file_(file), direct_(direct) {}
  RunMover(const RunMover&) = delete;
  RunMover& operator=(const RunMover&) = delete;
  ~RunMover();  // Tells the statistics what went directly.

  // Returns the bytes moved: all of them, except for a read that meets the end of the file.
  Bytes move(Direction direction, Range run, std::byte* data);

  Descriptor& file() const { return file_; }

 private:
  Descriptor& file_;
  std::atomic<bool> direct_;
  std::atomic<Bytes> direct_bytes_{0};
};

// A view over our own descriptor. It never rewrites a hole, so a write is one system call a run.
class PosixStore {
 public:
  struct Options {
    int depth = 0;  // As for IoQueue.
    Locks locks = Locks::none;
    bool threaded = false;  // As for RangeLock.
    bool direct = false;
    Bytes reads_gaps_up_to = 0;  // Pieces that lie this close together are read as one span.
  };

  // `places` says where in the file each byte of the view lies. Slots count from its byte `start`.
  PosixStore(Descriptor& file, Direction direction, const Layout& places, Bytes start,
             const Options& options);

  Stage& stage() { return queue_; }

 private:
  Bytes perform(const Slot& slot);
  Bytes read_strided(Range packed, std::byte* data);

  RunMover runs_;
  Direction direction_;
  const Layout& places_;
  Bytes start_;
  Options options_;
  IoQueue queue_;
};

}  // namespace gpuio
