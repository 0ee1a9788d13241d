#include "device/hip_fence.hpp"

#include <condition_variable>
#include <mutex>

#include "device/thread_fence.hpp"

namespace gpuio::hip {
namespace {

// A callback on each of a few streams. To ask about an event would end a graph capture that the
// application has since begun on its stream, and on early ROCm 7 on any stream.
class HipFence final : public Fence {
 public:
  HipFence(const Runtime& hip, Life life) : hip_(hip), life_(life) {}

  void add(int device, hipStream_t stream) {
    const auto arrive = [](hipStream_t /*stream*/, hipError_t result, void* given) {
      const std::unique_ptr<Shared> owner(static_cast<Shared*>(given));
      State& state = **owner;
      const std::lock_guard lock(state.mutex);
      if (result != hipSuccess) state.result = result;
      ++state.arrived;
      state.changed.notify_all();
    };
    auto copy = std::make_unique<Shared>(state_);
    // Its work is this thread's alone, so no other may make the calls.
    if (stream == hipStreamPerThread) static_cast<void>(hip_.hipGetLastError());
    hip_.on(device, [&] {
      hip_.check(hip_.hipStreamAddCallback(stream, arrive, copy.get(), 0), kWaitingForApplication);
      static_cast<void>(copy.release());
    });
    ++added_;
  }

  bool passed() override {
    if (const std::lock_guard lock(state_->mutex); state_->arrived < added_) return false;
    return wait(), true;
  }

  void wait() override {
    std::unique_lock lock(state_->mutex);
    state_->changed.wait(lock, [&] { return state_->arrived >= added_; });
    lock.unlock();
    hip_.check(state_->result, kWaitingForApplication);
    if (life_.over(hip_)) throw Error(Cause::io, "the GPU was reset while a transfer was pending");
  }

 private:
  // Not std::future, whose thread-local state would keep Python from loading us late.
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    int arrived = 0;
    hipError_t result = hipSuccess;
  };
  using Shared = std::shared_ptr<State>;

  const Runtime& hip_;
  Life life_;
  Shared state_ = std::make_shared<State>();
  int added_ = 0;
};

}  // namespace

std::unique_ptr<Fence> fence(const Runtime& hip, int device, Life life, Sync sync) {
  // A hipMemcpy would have waited for the current GPU too, whose kernels may write to this one.
  std::vector<int> devices{device};
  if (const int current = hip.device_of(nullptr); current != device) devices.push_back(current);

  if (sync == Sync::device) {
    auto fence = std::make_unique<ThreadFence>();
    for (const int each : devices) fence->add(each, [&hip, each] { hip.synchronize(each); });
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
