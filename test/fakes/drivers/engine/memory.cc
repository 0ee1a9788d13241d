#include "engine/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace softgpu {
namespace {

constexpr size_t kDeviceUnit = 512;
constexpr size_t kLargePage = size_t{2} << 20;
constexpr size_t kSmallPage = 4096;

Bytes map_bytes(size_t size, size_t alignment, int sharing) {
  const size_t length = size + (alignment > kSmallPage ? alignment : 0);
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  return {pointer_to<std::byte*>(round_up(address_of(pages), alignment)),
          [pages, length](std::byte* /*aligned*/) { munmap(pages, length); }};
}

bool owns_device_address(Kind kind) { return kind == Kind::kDevice || kind == Kind::kPooled; }

}  // namespace

Bytes Memory::device_bytes(int device, size_t size) {
  if (size > available(device)) return nullptr;
  Bytes pages = map_bytes(size, 1, MAP_SHARED | MAP_NORESERVE);
  if (!pages) return nullptr;
  used_.at(device) += size;
  return {pages.get(), [this, device, size, pages](std::byte*) { used_.at(device) -= size; }};
}

Region* Memory::allocate(Region region, size_t alignment) {
  if (owns_device_address(region.kind)) {
    region.bytes = device_bytes(region.device, region.size);
    if (!region.bytes) return nullptr;
    alignment = std::max(alignment, region.size > kLargePage / 2 ? kLargePage : kDeviceUnit);
    region.begin = arena_.take(round_up(region.size, kDeviceUnit), alignment);
  } else if (region.size <= kDeviceCapacity) {
    region.bytes = map_bytes(region.size, std::max(alignment, kSmallPage),
                             region.on_host() ? MAP_PRIVATE : MAP_SHARED | MAP_NORESERVE);
    region.begin = address_of(region.bytes.get());
  }
  return region.begin == 0 ? nullptr : adopt(std::move(region));
}

Region* Memory::adopt(Region region) {
  region.id = ++last_id_;
  if (region.on_host()) {
    counters_.pinned_bytes += region.size;
    counters_.peak_pinned_bytes = std::max(counters_.peak_pinned_bytes, counters_.pinned_bytes);
  }
  const Address begin = region.begin;
  return &regions_.emplace(begin, std::move(region)).first->second;
}

void Memory::release(Address begin) {
  const auto found = regions_.find(begin);
  if (found == regions_.end()) return;
  const Region& region = found->second;
  if (region.on_host()) counters_.pinned_bytes -= region.size;
  if (owns_device_address(region.kind)) arena_.give_back(begin, round_up(region.size, kDeviceUnit));
  regions_.erase(found);
}

void Memory::release_owned_by(const void* owner) {
  for (auto it = regions_.begin(); it != regions_.end();) {
    const Region& region = (it++)->second;
    if (region.owner == owner) release(region.begin);
  }
}

Region* Memory::find(Address address) {
  const auto above = regions_.upper_bound(address);
  if (above == regions_.begin()) return nullptr;
  Region& region = std::prev(above)->second;
  return address < region.end() ? &region : nullptr;
}

bool Memory::overlaps(Address address, size_t size) const {
  const auto above = regions_.lower_bound(address + size);
  return above != regions_.begin() && std::prev(above)->second.end() > address;
}

bool Memory::any_registered(Address begin, Address end) const {
  return std::any_of(regions_.begin(), regions_.end(), [&](const auto& entry) {
    const Region& region = entry.second;
    return region.kind == Kind::kRegistered && region.begin < end && begin < region.end();
  });
}

std::vector<Region*> Memory::cover(Address address, size_t size) {
  std::vector<Region*> regions;
  for (Region* region = find(address); region != nullptr; region = find(region->end())) {
    regions.push_back(region);
    if (region->end() - address >= size) return regions;
  }
  return {};
}

}  // namespace softgpu
