#include "engine/arena.h"

#include <sys/mman.h>

#include "engine/engine.h"

namespace softgpu {

Address Arena::take(size_t size, size_t alignment) {
  if (size > kSize || alignment > kSize) return 0;
  if (begin_ == 0 && environment_number("SOFTGPU_HIGH_ADDRESSES", vendor::kHighAddresses) != 0) {
    begin_ = 0xff00'0000'0020'0000;
    free_[begin_] = begin_ + kSize;
  } else if (begin_ == 0) {
    void* range =
        mmap(nullptr, kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) return 0;
    begin_ = address_of(range);
    free_[begin_] = begin_ + kSize;
  }
  for (auto it = free_.begin(); it != free_.end(); ++it) {
    const auto [begin, end] = *it;
    const Address address = round_up(begin, alignment);
    if (address + size > end) continue;
    free_.erase(it);
    if (begin < address) free_[begin] = address;
    if (address + size < end) free_[address + size] = end;
    return address;
  }
  return 0;
}

void Arena::give_back(Address address, size_t size) {
  Address end = address + size;
  if (const auto next = free_.find(end); next != free_.end()) {
    end = next->second;
    free_.erase(next);
  }
  const auto above = free_.lower_bound(address);
  if (above != free_.begin() && std::prev(above)->second == address) {
    std::prev(above)->second = end;
  } else {
    free_[address] = end;
  }
}

}  // namespace softgpu
