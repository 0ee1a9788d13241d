#include "device/hip_fence.hpp"

#include <future>

#include "device/thread_fence.hpp"

namespace gpuio::hip {
namespace {

// A callback on each of a few streams. To ask about an event would end a graph capture that the
// application has since begun on its stream, and on early ROCm 7 on any stream.
class HipFence final : public Fence {
 public:
  HipFence(const Runtime& hip, Life life) : hip_(hip), life_(life) {}

  void add(int device, hipStream_t stream) {
    using Promise = std::promise<hipError_t>;
    const auto fulfil = [](hipStream_t /*stream*/, hipError_t result, void* promise) {
      std::unique_ptr<Promise>(static_cast<Promise*>(promise))->set_value(result);
    };
    auto promise = std::make_unique<Promise>();
    results_.emplace_back(promise->get_future());
    // Its work is this thread's alone, so no other may make the calls.
    if (stream == hipStreamPerThread) static_cast<void>(hip_.hipGetLastError());
    hip_.on(device, [&] {
      hip_.check(hip_.hipStreamAddCallback(stream, fulfil, promise.get(), 0),
                 kWaitingForApplication);
      static_cast<void>(promise.release());
    });
  }

  bool passed() override {
    for (const auto& result : results_) {
      if (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    }
    return wait(), true;
  }

  void wait() override {
    for (const auto& result : results_) hip_.check(result.get(), kWaitingForApplication);
    if (life_.over(hip_)) throw Error(Cause::io, "the GPU was reset while a transfer was pending");
  }

 private:
  const Runtime& hip_;
  Life life_;
  std::vector<std::shared_future<hipError_t>> results_;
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
