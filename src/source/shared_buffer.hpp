#pragma once

#include <array>
#include <memory>

#include "source/pool.hpp"

namespace gpuio {

// Memory that the processes of one node share. It starts as zeros.
class SharedBuffer {
 public:
  using Name = std::array<char, 64>;

  // Both return null on failure. The name works until the creator calls `unlink`.
  static std::unique_ptr<SharedBuffer> create(Bytes size);
  static std::unique_ptr<SharedBuffer> attach(const Name& name, Bytes size);
  void unlink() const;

  const Name& name() const { return name_; }
  std::byte* data() const { return pages_.get(); }
  Bytes size() const { return pages_.get_deleter().size; }

  // Whether the device can copy to it directly. Tries to pin it, within the process's cap.
  bool pin_for(Device* device, Bytes cap);

 private:
  Name name_{};
  Pages pages_;
  Pool::Registration pinned_;
};

}  // namespace gpuio
