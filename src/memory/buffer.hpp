#pragma once

#include <vector>

#include "device/device.hpp"
#include "layout/layout.hpp"

namespace gpuio {

// The offsets of a buffer that one copy command may span: an allocation, or the host memory between
// two.
struct Region {
  Range range;
  Device* device = nullptr;
};

// The application's bytes, and the memory that each of them is in.
class Buffer {
 public:
  Buffer() = default;

  // Classifies what `layout` reaches from `base`. Throws if it runs out of a device allocation.
  Buffer(const void* base, const Layout& layout);

  // In offsets from the base, as regions are.
  const Layout& layout() const { return layout_; }
  Address base() const { return base_; }

  // Where the layout starts: for a contiguous buffer, its first byte.
  Address origin() const { return base_ + layout_.origin(); }

  // One of the devices, or null if every byte is host memory.
  Device* device() const { return first_.device; }

  std::vector<Device*> devices() const;

  // Whether every byte is on device(), in one allocation or in virtual memory.
  bool on_one_device() const { return on_one_device_; }

  // Whether it is all device memory that is the CPU's own too, as on an MI300A.
  bool shared_with_cpu() const;

  Region region_at(Bytes offset) const;

 private:
  class Classifier;

  Address base_;
  Layout layout_;
  bool on_one_device_ = false;
  Region first_;                // Nearly always the only one, so it takes no allocation.
  std::vector<Region> sorted_;  // All of them, if there are several.
};

}  // namespace gpuio
