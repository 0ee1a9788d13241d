#include "device/cuda_fence.hpp"

#include "device/cuda_queue.hpp"
#include "device/thread_fence.hpp"

namespace gpuio {
namespace {

// An event on each of a few streams or contexts.
class CudaFence final : public Fence {
 public:
  explicit CudaFence(const CudaDriver& driver) : driver_(driver) {}

  ~CudaFence() override {
    for (const Mark& mark : marks_) {
      // A device reset has destroyed the event.
      if (mark.event == nullptr || (mark.context.life && !mark.context.known_alive())) continue;
      try {
        const CudaScope scope(driver_, mark.context.handle);
        driver_.cuEventDestroy(mark.event);
      } catch (const std::exception&) {
        // The context is gone, and has taken the event with it.
      }
    }
  }

  // Without a stream, all the work of the context.
  void add(CUcontext context, std::optional<CUstream> stream) {
    const CudaScope scope(driver_, context);
    marks_.push_back({CudaContext(driver_, context), nullptr});
    CUevent event = nullptr;
    driver_.check(driver_.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC),
                  "creating an event");
    marks_.back().event = event;
    driver_.check(
        stream ? driver_.cuEventRecord(event, *stream) : driver_.cuCtxRecordEvent(context, event),
        kWaitingForApplication);
  }

  bool passed() override {
    return std::all_of(marks_.begin(), marks_.end(), [&](const Mark& mark) {
      const CudaScope scope(driver_, alive(mark));
      const CUresult result = driver_.cuEventQuery(mark.event);
      if (result != CUDA_ERROR_NOT_READY) driver_.check(result, kWaitingForApplication);
      return result == CUDA_SUCCESS;
    });
  }

  void wait() override {
    for (const Mark& mark : marks_) {
      const CudaScope scope(driver_, alive(mark));
      driver_.check(driver_.cuEventSynchronize(mark.event), kWaitingForApplication);
    }
  }

 private:
  struct Mark {
    CudaContext context;
    CUevent event;
  };

  static CUcontext alive(const Mark& mark) {
    mark.context.require_alive();
    return mark.context.handle;
  }

  const CudaDriver& driver_;
  std::vector<Mark> marks_;
};

}  // namespace

std::unique_ptr<Fence> cuda_fence(const CudaDriver& driver, CUcontext context, Sync sync) {
  if (sync == Sync::none) return nullptr;
  // A cudaMemcpy would have waited for the current GPU too, whose kernels may write to this one.
  std::vector<CUcontext> contexts{context};
  CUcontext current = nullptr;
  driver.check(driver.cuCtxGetCurrent(&current), "finding the current context");
  if (current != nullptr && current != context) contexts.push_back(current);

  if (sync == Sync::device && driver.cuCtxRecordEvent == nullptr) {
    auto fence = std::make_unique<ThreadFence>();
    for (CUcontext each : contexts) {
      fence->add(reinterpret_cast<std::uintptr_t>(each), [&driver, each] {
        const CudaScope scope(driver, each);
        driver.check(driver.cuCtxSynchronize(), kWaitingForApplication);
      });
    }
    return fence;
  }
  auto fence = std::make_unique<CudaFence>(driver);
  for (CUcontext each : contexts)
    fence->add(each, sync == Sync::device ? std::nullopt : std::optional(CU_STREAM_LEGACY));
  return fence;
}

std::unique_ptr<Fence> cuda_fence_on(const CudaDriver& driver, CUcontext context, CUstream stream) {
  // The null and per-thread streams are those of the current context, if the thread has one.
  CUcontext owner = nullptr;
  driver.check(driver.cuCtxGetCurrent(&owner), "finding the current context");
  std::optional<CudaScope> scope;
  if (owner == nullptr && context != nullptr) scope.emplace(driver, context);
  driver.check(driver.cuStreamGetCtx(stream, &owner), "finding the context of the file's stream");
  auto fence = std::make_unique<CudaFence>(driver);
  fence->add(owner, stream);
  return fence;
}

}  // namespace gpuio
