// The mirrors of calls that have started and not ended.
#ifndef GPUIO_TEST_MIRROR_PENDING_H_
#define GPUIO_TEST_MIRROR_PENDING_H_

#include <map>
#include <mutex>

#include "mpi/mirror/mirror.h"

namespace mirror {

// By MPI_Request, or by MPI_File for a split collective.
template <class Handle>
class Pending {
 public:
  static void put(Handle handle, std::unique_ptr<Mirror> mirror) {
    const std::lock_guard lock(mutex);
    if (mirror) mirrors().emplace(handle, std::move(mirror));
  }

  // Null if there is none.
  static std::unique_ptr<Mirror> take(Handle handle) {
    const std::lock_guard lock(mutex);
    auto node = mirrors().extract(handle);
    return node ? std::move(node.mapped()) : nullptr;
  }

 private:
  // An MPI may give one handle to all the requests that are complete from the start.
  using Map = std::multimap<Handle, std::unique_ptr<Mirror>>;

  static Map& mirrors() {
    // Never destroyed: no driver may be called after main.
    static auto* const map = new Map;
    return *map;
  }

  static inline std::mutex mutex;
};

}  // namespace mirror

#endif  // GPUIO_TEST_MIRROR_PENDING_H_
