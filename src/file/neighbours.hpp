#pragma once

#include <vector>

#include "file/group.hpp"
#include "source/shared_buffer.hpp"

namespace gpuio {

// The ranks of a file that are on this rank's node, and their shared memory.
class Neighbours {
 public:
  explicit Neighbours(const Group& all);  // Collective.
  ~Neighbours();

  const Group& group() const { return group_; }

  // For each rank of the file, the lowest rank on its node.
  const std::vector<int>& leaders() const { return leaders_; }

  // Collective on the node. At least `size` bytes, or null on all its ranks.
  SharedBuffer* buffer(Bytes size);

  // Frees the buffer that the last closed file has left for the next.
  static void release_spare();

 private:
  bool adopt_spare(Bytes size);

  Group group_;
  std::vector<int> leaders_;
  std::unique_ptr<SharedBuffer> buffer_;
};

}  // namespace gpuio
