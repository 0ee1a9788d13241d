#include "engine/virtual_memory.h"

namespace softgpu {

void VirtualMemory::require_granular(size_t size, Address address) const {
  require(size > 0 && size % kGranularity == 0 && address % kGranularity == 0, invalid_,
          "not a multiple of the granularity");
}

Address VirtualMemory::reserve(size_t size, size_t alignment) {
  require_granular(size);
  require((alignment & (alignment - 1)) == 0, invalid_, "a bad alignment");
  const Address address = engine().memory.arena().take(size, std::max(alignment, kGranularity));
  if (address != 0) reservations_[address] = size;
  return address;
}

void VirtualMemory::free(Address address, size_t size) {
  const auto found = reservations_.find(address);
  require(found != reservations_.end() && found->second == size, invalid_,
          "not a whole reservation");
  require(!engine().memory.overlaps(address, size), invalid_, "the reservation is still mapped");
  reservations_.erase(found);
  engine().memory.arena().give_back(address, size);
}

Address VirtualMemory::create(int device, size_t size, bool host_located) {
  require_granular(size);
  Bytes bytes = engine().memory.device_bytes(device, size);
  if (!bytes) return 0;
  return physicals_.emplace(new_handle(), Physical{device, host_located, size, std::move(bytes)})
      .first->first;
}

void VirtualMemory::release(Address physical) {
  require(physicals_.erase(physical) == 1, invalid_, "no such allocation");
}

Region& VirtualMemory::map(Address address, size_t size, Address physical) {
  require_granular(size, address);
  const auto found = physicals_.find(physical);
  require(found != physicals_.end() && size <= found->second.size, invalid_,
          "no allocation of that size");
  const auto* reservation = reservation_of(address);
  require(reservation != nullptr && address + size <= reservation->first + reservation->second,
          invalid_, "outside a reservation");
  require(!engine().memory.overlaps(address, size), invalid_, "already mapped");
  const Physical& memory = found->second;
  Region region{Kind::kMapping, size, nullptr, memory.device};
  region.host_located = memory.host_located;
  region.begin = address;
  // Counted apart from the handle's reference, for in_use().
  region.bytes = Bytes(memory.bytes.get(), [keep = memory.bytes](std::byte* /*bytes*/) {});
  return *engine().memory.adopt(std::move(region));
}

void VirtualMemory::unmap(Address address, size_t size) {
  for (const Region* region : whole_mappings(address, size)) {
    if (region->in_use()) note_violation("unmapping memory that queued work uses");
    engine().memory.release(region->begin);
  }
}

const std::pair<const Address, size_t>* VirtualMemory::reservation_of(Address address) const {
  const auto above = reservations_.upper_bound(address);
  if (above == reservations_.begin()) return nullptr;
  const auto& reservation = *std::prev(above);
  return address - reservation.first < reservation.second ? &reservation : nullptr;
}

std::vector<Region*> VirtualMemory::whole_mappings(Address address, size_t size) const {
  auto regions = engine().memory.cover(address, size);
  require(!regions.empty() && regions.front()->begin == address &&
              regions.back()->end() == address + size,
          invalid_, "not a run of whole mappings");
  for (const Region* region : regions)
    require(region->kind == Kind::kMapping, invalid_, "not mapped");
  return regions;
}

}  // namespace softgpu
