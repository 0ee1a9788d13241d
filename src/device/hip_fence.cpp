#include "device/hip_fence.hpp"

#include <algorithm>

#include "device/thread_fence.hpp"

namespace gpuio::hip {
namespace {

// An event on each of a few streams.
class HipFence final : public Fence {
 public:
  HipFence(const Runtime& hip, Life life) : hip_(hip), life_(life) {}

  ~HipFence() override {
    for (const Mark& mark : marks_) {
      hip_.quietly_on(mark.device, [&] {
        if (!life_.over(hip_)) static_cast<void>(hip_.hipEventDestroy(mark.event));
      });
    }
  }

  void add(int device, hipStream_t stream) {
    // Its work is this thread's alone, so no other may make the calls.
    if (stream == hipStreamPerThread) static_cast<void>(hip_.hipGetLastError());
    hip_.on(device, [&] {
      marks_.reserve(marks_.size() + 1);
      marks_.push_back({device, hip_.new_event(hipEventBlockingSync)});
      hip_.check(hip_.hipEventRecord(marks_.back().event, stream), kWaitingForApplication);
    });
  }

  bool passed() override { return ask(hip_.hipEventQuery); }
  void wait() override { ask(hip_.hipEventSynchronize); }

 private:
  struct Mark {
    int device;
    hipEvent_t event;
  };

  bool ask(hipError_t (*question)(hipEvent_t)) const {
    if (life_.over(hip_)) throw Error(Cause::io, "the GPU was reset while a transfer was pending");
    return std::all_of(marks_.begin(), marks_.end(), [&](const Mark& mark) {
      hipError_t result = hipSuccess;
      hip_.on(mark.device, [&] { result = question(mark.event); });
      if (result != hipErrorNotReady) hip_.check(result, kWaitingForApplication);
      return result == hipSuccess;
    });
  }

  const Runtime& hip_;
  Life life_;
  std::vector<Mark> marks_;
};

}  // namespace

std::unique_ptr<Fence> fence(const Runtime& hip, int device, Life life, Sync sync) {
  // A hipMemcpy would have waited for the current GPU too, whose kernels may write to this one.
  std::vector<int> devices{device};
  if (const int current = hip.device_of(nullptr); current != device) devices.push_back(current);

  if (sync == Sync::device) {
    auto fence = std::make_unique<ThreadFence>();
    for (const int each : devices) {
      fence->add(each, [&hip, each] {
        hip.on(each, [&] { hip.check(hip.hipDeviceSynchronize(), kWaitingForApplication); });
      });
    }
    return fence;
  }
  auto fence = std::make_unique<HipFence>(hip, life);
  for (const int each : devices) fence->add(each, nullptr);
  return fence;
}

std::unique_ptr<Fence> fence_on(const Runtime& hip, Life life, hipStream_t stream) {
  auto fence = std::make_unique<HipFence>(hip, life);
  fence->add(hip.device_of(stream == hipStreamPerThread ? nullptr : stream), stream);
  return fence;
}

}  // namespace gpuio::hip
