#pragma once

#include <sys/uio.h>

#include <array>
#include <climits>
#include <cstring>

#include "memory/shared_memory.hpp"
#include "store/descriptor.hpp"

namespace gpuio {

// Writes many narrow runs of a local file through a shared mapping, which leaves the holes between
// them alone. The kernel makes the stores, in a read from shared memory, so that a full disk or a
// truncation is an error and not a SIGBUS.
class MappedWriter {
 public:
  // `last` is the last byte of the span, which is written first to extend the file: ftruncate could
  // cut off another process's longer write.
  MappedWriter(Descriptor& file, Range span, std::byte last);

  // False if the file cannot be mapped.
  bool usable() const { return mapping_ && staging_; }

  void write(Range run, std::byte* data) {
    if (run.size() > kStaged || run.begin < FirstBlock::kSize)
      return static_cast<void>(write_plainly(run, data));
    if (count_ == runs_.size() || staged_ + run.size() > kStaged) flush();
    std::memcpy(staging_->data() + staged_, data, run.size());
    runs_[count_++] = {mapping_.get() + (run.begin - origin_), static_cast<size_t>(run.size())};
    staged_ += run.size();
  }
  void flush();

 private:
  static constexpr Bytes kStaged = 128 * kKiB;
  Bytes write_plainly(Range run, std::byte* data) {
    return file_.transfer(Direction::write, run.begin, data, run.size());
  }

  Descriptor& file_;
  Bytes origin_;  // Of the mapping, in the file.
  Pages mapping_;
  SharedMemory::Pointer staging_;
  Bytes staged_ = 0;
  std::array<iovec, IOV_MAX> runs_;
  std::size_t count_ = 0;
};

}  // namespace gpuio
