#pragma once

#include <array>
#include <vector>

#include "memory/buffer.hpp"
#include "memory/kept_table.hpp"
#include "memory/pool.hpp"

namespace gpuio::kernel {

// One mover's use of the kernel. Destroy it after the queues, whose launches read its tables.
class Launcher {
 public:
  static constexpr int kMarks = 2;

  // It uses the queues' marks from `first_mark` on. `runs` sizes the tables.
  Launcher(Direction direction, Bytes runs, Bytes max_pinned, int first_mark)
      : direction_(direction), runs_(runs), max_pinned_(max_pinned), first_mark_(first_mark) {}

  // Whether the kernel can move bytes between this region and the host memory around `packed`, as
  // a box or as a list. If it can, the next launch is for those; if not, the statistics say why.
  // The first call in a context's life loads and checks the kernel.
  bool ready_for_box(const Region& region, Bases bases, Bytes packed);
  bool ready_for_list(const Region& region, Bases bases, Bytes packed);

  // After ready_for_box: whether the device has the table of this list, which it is sent if need
  // be.
  bool ready_for_kept(const Layout& list);

  void launch(Queue& queue, const Box& box, Conversion conversion);
  void launch(Queue& queue, const std::vector<Piece>& pieces, Conversion conversion);
  // A packed range of a list that lies at `origin`. Its first byte has the packed offset `to`.
  void launch_kept(Queue& queue, Bytes origin, Bytes to, Range packed, Conversion conversion);

  // Call it when the queues have finished or are gone.
  void forget_queues() { readers_ = {}; }

 private:
  bool adopt(Device& device);
  std::optional<std::string> self_check(Device& device) const;
  bool take_tables();
  Entry* vacant_table();
  Address reach(const Pool::Block& block) const;
  bool decline(std::string_view reason);

  Direction direction_;
  Bytes runs_;
  Bytes max_pinned_;
  int first_mark_;
  bool declined_ = false;

  Device* device_ = nullptr;
  std::shared_ptr<Kernel> kernel_;  // Null if `device_` has none that may be used.
  Range reachable_;                 // The last region that it was found to reach.
  Bases bases_;                     // By the kernel's addresses.

  // Two tables take turns: the CPU fills one while the kernel reads the other.
  Pool::Lease tables_;
  Bytes table_entries_ = 0;
  Address tables_mapped_;
  std::array<Queue*, kMarks> readers_{};
  int side_ = 0;

  const Node* kept_for_ = nullptr;
  std::shared_ptr<const KeptTable> kept_;  // Null if `kept_for_` could not have one.
};

}  // namespace gpuio::kernel
