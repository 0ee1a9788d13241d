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
  // Whether the mark has been reached. kMarks stands for all that is queued.
  bool ask(int mark, hipError_t (*of_event)(hipEvent_t), hipError_t (*of_stream)(hipStream_t));
  hipEvent_t event(int index);
  hipError_t submit(Direction direction, Bases bases, const Box& box);

  const Runtime& hip_;
  int device_;
  Life life_;
  hipStream_t stream_ = nullptr;
  std::array<hipEvent_t, kMarks + 1> events_{};  // The last one orders us after the default stream.
  // These count commands.
  Bytes queued_ = 0;
  Bytes completed_ = 0;
  std::array<Bytes, kMarks> marks_{};
};

}  // namespace gpuio::hip
