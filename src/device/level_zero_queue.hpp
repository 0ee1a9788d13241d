#pragma once

#include <array>
#include <bitset>

#include "device/device.hpp"
#include "device/level_zero_driver.hpp"

namespace gpuio {

// A device's groups of queues. Copies on a copy engine do not queue behind the application's
// kernels.
struct LevelZeroEngines {
  static LevelZeroEngines of(const LevelZeroPlace& place);

  // Intel's driver ends the process when a copy engine is given a pitch above 256 KiB.
  bool copy_engine_takes(const Box& box) const {
    return copy && std::max(box.rows.step, box.rows.packed_step) <= 256 * kKiB;
  }

  std::uint32_t compute = 0;
  std::optional<std::uint32_t> copy;
};

// An immediate list, made on first use. It runs its commands in any order, so a mark is a barrier.
class LevelZeroList {
 public:
  LevelZeroList(const LevelZeroPlace& place, std::uint32_t group) : place_(place), group_(group) {}
  LevelZeroList(const LevelZeroList&) = delete;
  LevelZeroList& operator=(const LevelZeroList&) = delete;
  ~LevelZeroList();

  // The handle, for one command that the next mark must cover.
  ze_command_list_handle_t for_command();

  void set(int mark);
  bool reach(int mark, bool waiting);
  void finish();

 private:
  static constexpr int kLastMark = Queue::kMarks;  // finish()'s own.

  ze_event_handle_t event(int mark);

  const LevelZeroPlace& place_;
  std::uint32_t group_;
  ze_command_list_handle_t list_ = nullptr;
  ze_event_pool_handle_t pool_ = nullptr;
  std::array<ze_event_handle_t, kLastMark + 1> events_{};
  std::bitset<kLastMark + 1> pending_;
  bool busy_ = false;
  int newest_mark_ = -1;  // The mark that nothing was queued after.
};

class LevelZeroQueue final : public Queue {
 public:
  LevelZeroQueue(const LevelZeroPlace& place, const LevelZeroEngines& engines)
      : place_(place),
        engines_(engines),
        copies_(place, engines.copy.value_or(engines.compute)),
        kernels_(place, engines.compute) {}

  void begin(Sync sync) override;
  void copy(Direction direction, Bases bases, const Box& box) override;
  void set(int mark) override;
  void wait(int mark) override;
  bool reached(int mark) override;
  void finish() override;

  void launch(ze_kernel_handle_t kernel, std::uint32_t groups);

 private:
  LevelZeroList& list_for(Bases bases, const Box& box);

  const LevelZeroPlace& place_;
  LevelZeroEngines engines_;
  LevelZeroList copies_;
  LevelZeroList kernels_;
};

}  // namespace gpuio
