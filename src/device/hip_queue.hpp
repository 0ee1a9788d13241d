#pragma once

#include <array>

#include "device/hip_runtime.hpp"

namespace gpuio::hip {

class HipQueue final : public Queue {
 public:
  HipQueue(const Runtime& hip, int device, Life life) : hip_(hip), device_(device), life_(life) {}

  ~HipQueue() override;

  const Life& life() const { return life_; }

  void begin(Sync sync) override;
  void copy(Direction direction, Bases bases, const Box& box) override;
  void copy_pieces(Direction direction, Bases bases, const std::vector<Piece>& pieces) override;
  void set(int mark) override;
  void wait(int mark) override;
  bool reached(int mark) override;
  void finish() override;
  void launch(hipFunction_t function, unsigned groups, unsigned group_size, void** arguments);

 private:
  hipEvent_t event(int index);
  hipError_t submit(Direction direction, Bases bases, const Box& box);

  const Runtime& hip_;
  int device_;
  Life life_;
  hipStream_t stream_ = nullptr;
  std::array<hipEvent_t, kMarks + 1> events_{};  // The last one orders us after the default stream.
  bool busy_ = false;
  int newest_mark_ = -1;  // The mark that nothing was queued after.
};

}  // namespace gpuio::hip
