#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "memory/pool.hpp"

namespace gpuio {

// Memory that the processes of one node share. It starts as zeros. It has no name in any file
// system, so no kill can leave it behind: others reach it through its owner's descriptor.
class SharedMemory {
 public:
  // The process, its descriptor, the inode and the size. All zeros stands for none.
  using Name = std::array<Bytes, 4>;
  using Pointer = std::shared_ptr<SharedMemory>;

  // Both return null on failure.
  static Pointer create(Bytes size);
  static Pointer attach(const Name& name);

  // The same, from a few that the process keeps whatever files it opens and closes. Pinning again
  // would cost each checkpoint milliseconds, and unpinning waits for the application's kernels.
  // A leased one is not handed out again while the caller holds it, and need not be zeros.
  static Pointer lease(Bytes size);
  static Pointer attach_and_keep(const Name& name);
  static void release_kept();

  SharedMemory() = default;
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { close_descriptor(); }

  const Name& name() const { return name_; }
  std::byte* data() const { return pages_.get(); }
  Bytes size() const { return name_[3]; }
  int descriptor() const { return descriptor_; }  // Of memory that this process has made.

  // After this nobody can attach it.
  void close_descriptor();

  // Whether the device can copy to it directly. Tries to pin it, within the process's cap.
  bool pin_for(Device* device, Bytes cap);

 private:
  Name name_{};
  int descriptor_ = -1;
  Pages pages_;
  std::mutex pinning_;
  Pool::Registration pinned_;
};

}  // namespace gpuio
