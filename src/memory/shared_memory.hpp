#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "memory/pool.hpp"

namespace gpuio {

// Memory that the processes of one node share. It starts as zeros. It has no name in any file
// system, so no kill can leave it behind.
class SharedMemory {
 public:
  // Others reach it through its owner's descriptor in /proc, or as a System V segment. That is for
  // ranks whose containers hide their processes from each other.
  enum class Kind { descriptor, segment };

  // The process, its descriptor, the inode and the size; or zero, the segment, its key and the
  // size. All zeros stands for none.
  using Name = std::array<Bytes, 4>;
  using Pointer = std::shared_ptr<SharedMemory>;

  // Both return null on failure.
  static Pointer create(Bytes size, Kind kind);
  static Pointer attach(const Name& name);
  static bool is_hidden(const Name& name);  // Whether it is a descriptor that /proc does not show.

  // The same, from a few that the process keeps whatever files it opens and closes. Pinning again
  // would cost each checkpoint milliseconds, and unpinning waits for the application's kernels.
  // A leased one is not handed out again while the caller holds it, and need not be zeros.
  static Pointer lease(Bytes size, std::optional<Kind> wanted = {});
  static void lease_segments();  // From now on, unless another kind is wanted.
  static Pointer attach_and_keep(const Name& name);
  static void release_kept();

  SharedMemory() = default;
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { close_descriptor(); }

  const Name& name() const { return name_; }
  Kind kind() const { return name_[0] == 0 ? Kind::segment : Kind::descriptor; }
  std::byte* data() const { return pages_.get(); }
  Bytes size() const { return name_[3]; }
  int descriptor() const { return descriptor_; }  // Of memory that this process has made.

  // After this nobody can attach it through /proc.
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
