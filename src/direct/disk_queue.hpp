#pragma once

#include <linux/aio_abi.h>

#include <array>

#include "store/descriptor.hpp"

namespace gpuio {

// Reads or writes of one file that are in flight together, one to a slot. Whole blocks go through
// the direct descriptor and Linux AIO, and whatever that cannot take through the page cache.
// Destroy it before the memory: it waits for the requests still running.
class DiskQueue {
 public:
  static constexpr int kDepth = 16;

  DiskQueue(Descriptor& file, Direction direction, Bytes block);
  DiskQueue(const DiskQueue&) = delete;
  DiskQueue& operator=(const DiskQueue&) = delete;
  ~DiskQueue();

  // The slot is new, or has been waited for.
  void start(int slot, Bytes offset, std::byte* data, Bytes size);

  // Returns the bytes moved: all of them, except for a read that meets the end of the file.
  Bytes wait(int slot);

  // Of the requests waited for, the bytes that went round the page cache.
  Bytes direct_bytes() const { return direct_bytes_; }

 private:
  struct Request {
    Bytes offset = 0;
    std::byte* data = nullptr;
    Bytes size = 0;
    Bytes result = 0;  // Of the direct attempt: bytes, or a negated errno.
    bool running = false;
  };

  bool writing() const { return direction_ == Direction::write; }
  bool submit(int slot);
  Bytes transfer_now(const Request& request) const;
  bool collect();

  Descriptor& file_;
  Direction direction_;
  Bytes block_;
  int number_;
  aio_context_t context_;  // Zero if the kernel gives none.
  std::array<Request, kDepth> requests_;
  int running_ = 0;
  bool queued_all_ = true;
  bool refused_ = false;
  Bytes direct_bytes_ = 0;
};

}  // namespace gpuio
