#include "device/cuda_fence.hpp"

#include "device/cuda_queue.hpp"

namespace gpuio {
namespace {

constexpr const char* kWaiting = "waiting for the application's GPU work";

// An event on each of a few streams.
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

  void add(CUcontext context, CUstream stream) {
    const CudaScope scope(driver_, context);
    marks_.push_back({CudaContext(driver_, context), nullptr});
    CUevent event = nullptr;
    driver_.check(driver_.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC),
                  "creating an event");
    marks_.back().event = event;
    driver_.check(driver_.cuEventRecord(event, stream), kWaiting);
  }

  bool passed() override {
    return std::all_of(marks_.begin(), marks_.end(), [&](const Mark& mark) {
      const CudaScope scope(driver_, alive(mark));
      const CUresult result = driver_.cuEventQuery(mark.event);
      if (result != CUDA_ERROR_NOT_READY) driver_.check(result, kWaiting);
      return result == CUDA_SUCCESS;
    });
  }

  void wait() override {
    for (const Mark& mark : marks_) {
      const CudaScope scope(driver_, alive(mark));
      driver_.check(driver_.cuEventSynchronize(mark.event), kWaiting);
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
  const CudaScope scope(driver, context);
  if (sync == Sync::device) {
    wait_beyond_default_stream(driver, scope, sync);
    return nullptr;
  }
  auto fence = std::make_unique<CudaFence>(driver);
  fence->add(context, CU_STREAM_LEGACY);
  if (scope.other_context() != nullptr) fence->add(scope.other_context(), CU_STREAM_LEGACY);
  return fence;
}

std::unique_ptr<Fence> cuda_fence_on(const CudaDriver& driver, CUcontext context, CUstream stream) {
  // The null and per-thread streams are those of the current context, if the thread has one.
  CUcontext owner = nullptr;
  driver.check(driver.cuCtxGetCurrent(&owner), "finding the current context");
  const CudaScope scope(driver, owner != nullptr ? owner : context);
  driver.check(driver.cuStreamGetCtx(stream, &owner), "finding the context of the file's stream");
  auto fence = std::make_unique<CudaFence>(driver);
  fence->add(owner, stream);
  return fence;
}

}  // namespace gpuio
