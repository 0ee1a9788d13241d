// Virtual memory on the drivers whose copies may not cross from one mapping to the next.
#ifndef GPUIO_TEST_MPI_GPU_MAPPINGS_H_
#define GPUIO_TEST_MPI_GPU_MAPPINGS_H_

#include <algorithm>
#include <cstddef>

namespace suite {

constexpr size_t kMapping = size_t{2} << 20;

inline size_t whole_mappings(size_t bytes) { return (bytes + kMapping - 1) / kMapping * kMapping; }

// Calls copy(done, length) for the parts of a range. Unless it is `mapped`, it has one.
template <class Copy>
void for_each_mapping(bool mapped, size_t offset, size_t bytes, Copy copy) {
  for (size_t done = 0; done < bytes;) {
    const size_t room = mapped ? kMapping - (offset + done) % kMapping : bytes;
    const size_t length = std::min(bytes - done, room);
    copy(done, length);
    done += length;
  }
}

}  // namespace suite

#endif  // GPUIO_TEST_MPI_GPU_MAPPINGS_H_
