#pragma once

#include <array>
#include <deque>

#include "device/device.hpp"
#include "device/hsa_queries.hpp"

namespace gpuio {

struct HsaRuntime {
  SharedLibrary library;
  HsaQueries queries{library};
  GPUIO_SYMBOL(hsa_status_string);
  GPUIO_SYMBOL(hsa_iterate_agents);
  GPUIO_SYMBOL(hsa_signal_create);
  GPUIO_SYMBOL(hsa_signal_destroy);
  GPUIO_SYMBOL(hsa_signal_store_relaxed);
  GPUIO_SYMBOL(hsa_signal_load_scacquire);
  GPUIO_SYMBOL(hsa_signal_wait_scacquire);
  GPUIO_SYMBOL(hsa_memory_copy);
  GPUIO_SYMBOL(hsa_amd_memory_async_copy);
  GPUIO_SYMBOL(hsa_amd_memory_async_copy_rect);
  GPUIO_SYMBOL(hsa_amd_memory_lock);
  GPUIO_SYMBOL(hsa_amd_memory_unlock);

  void check(hsa_status_t status, const char* action) const;
};

// HSA has no streams. Each copy runs by itself and has a signal, and a mark counts copies.
class HsaQueue final : public Queue {
 public:
  HsaQueue(const HsaRuntime& hsa, hsa_agent_t gpu, hsa_agent_t cpu)
      : hsa_(hsa), gpu_(gpu), cpu_(cpu) {}
  ~HsaQueue() override;

  void begin(Sync sync) override;
  void copy(Direction direction, Bases bases, const Box& box) override;
  void set(int mark) override { marks_.at(mark) = started(); }
  void wait(int mark) override { complete(marks_.at(mark), true); }
  bool reached(int mark) override { return complete(marks_.at(mark), false); }
  void finish() override { complete(started(), true); }

 private:
  Bytes started() const { return completed_ + static_cast<Bytes>(running_.size()); }
  bool complete(Bytes copies, bool waiting);
  template <class Start>
  hsa_status_t with_signal(Start start);
  bool copy_whole(Direction direction, Bases bases, const Box& box);

  const HsaRuntime& hsa_;
  hsa_agent_t gpu_;
  hsa_agent_t cpu_;
  std::deque<hsa_signal_t> running_;
  std::vector<hsa_signal_t> spare_;
  Bytes completed_ = 0;
  std::array<Bytes, kMarks> marks_{};
};

}  // namespace gpuio
