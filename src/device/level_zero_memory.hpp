#pragma once

#include "device/device.hpp"
#include "device/level_zero_driver.hpp"

namespace gpuio {

// The memory that gpuio itself takes from Level Zero. Each call gives null if the driver refuses.
class LevelZeroMemory {
 public:
  explicit LevelZeroMemory(const LevelZeroPlace& place);

  // Imported pages where the driver can import. They can be huge, and MPICH takes them for the host
  // memory that they are, where it would repack zeMemAllocHost's as if they were on a GPU.
  std::unique_ptr<PinnedMemory> pin(Bytes size) const;
  std::unique_ptr<PinnedMemory> import(std::byte* data, Bytes size) const;

  std::unique_ptr<DeviceMemory> allocate(Bytes size) const;

  // Whether the driver has allocated or imported this address.
  bool knows(Address address) const;

 private:
  class Imported;

  LevelZeroPlace place_;
  LevelZeroPlace::Extension<void*, std::size_t> import_;
  LevelZeroPlace::Extension<void*> release_;
  LevelZeroPlace::Extension<void*, void**> find_import_;
};

}  // namespace gpuio
