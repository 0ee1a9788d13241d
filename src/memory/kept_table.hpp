#pragma once

#include <vector>

#include "kernel/work.hpp"
#include "layout/layout.hpp"
#include "memory/device_pool.hpp"
#include "support/function_ref.hpp"

namespace gpuio::kernel {

// The kernel's table for a whole irregular layout, in device memory. It is kept while the datatype
// lives, so that a later call neither walks the layout nor sends a list across the bus.
class KeptTable {
 public:
  // Null if there is none for this layout, wherever its origin lies.
  static std::shared_ptr<const KeptTable> find(const Layout& layout, const Device& device);

  // Null if there is no device memory for it. It is not found until it has been filled and kept.
  static std::shared_ptr<KeptTable> allocate(const Layout& layout, Device& device);

  // `next_room` gives host memory for some rows, and how many. `send` starts copying that many
  // rows of the last room to an address.
  void fill(const Layout& layout, FunctionRef<std::pair<Entry*, Bytes>()> next_room,
            FunctionRef<void(Address, Bytes)> send);

  static void keep(std::shared_ptr<const KeptTable> table);

  // Frees the memory of the tables that are not in use.
  static void release_all();

  // `bases.at` is the layout's origin, and `bases.packed` stands for `packed.begin`.
  void for_each_launch(Direction direction, Bases bases, Range packed, Conversion conversion,
                       FunctionRef<void(const Launch&)> visit) const;

  explicit KeptTable(const Layout& layout);

 private:
  std::weak_ptr<const Node> node_;
  Bytes lowest_;  // From the origin.
  RowShape shape_;
  Bytes rows_ = 0;
  std::vector<Bytes> index_;  // The packed offset of every kRowsPerIndex'th row.
  DevicePool::Lease block_;
};

}  // namespace gpuio::kernel
