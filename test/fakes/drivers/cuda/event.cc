#include "cuda/driver.h"

#undef cuEventElapsedTime

namespace softgpu::cuda {
namespace {

void record(CUevent event_handle, CUstream stream_handle) {
  const auto event = find_event(event_handle);
  const StreamPtr stream = find_stream(stream_handle);
  require(event->context == stream->context, CUDA_ERROR_INVALID_HANDLE,
          "the event and the stream are of different contexts");
  event->recorded = enqueue(*stream, stamp(*event))->done;
}

}  // namespace

std::shared_ptr<Event> find_event(CUevent handle) {
  auto event = state().events.find(handle);
  require(event != nullptr, CUDA_ERROR_INVALID_HANDLE, "no such event");
  return event;
}

Task stamp(Event& event) {
  Task marker;
  if ((event.flags & CU_EVENT_DISABLE_TIMING) == 0) {
    event.time = std::make_shared<Clock::time_point>();
    marker.on_finish = [time = event.time] { *time = Clock::now(); };
  }
  return marker;
}

#pragma GCC visibility push(default)
extern "C" {

CUresult cuEventCreate(CUevent* handle, unsigned flags) {
  return call(__func__, [&] {
    const ContextPtr context = current_context();
    constexpr unsigned kKnown =
        CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
    require_value((flags & ~kKnown) == 0, "unknown event flags");
    CUevent& result = output(handle);
    result = state().events.add(std::make_shared<Event>(Event{context->handle, flags}));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call(__func__, [&] {
    find_event(event);
    state().events.erase(event);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call(__func__, [&] { record(event, stream); });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return call(__func__, [&] {
    require_value(flags == 0, "flags that only a capture accepts");
    record(event, stream);
  });
}

CUresult cuEventQuery(CUevent event) {
  return call(__func__, [&]() -> int {
    Captures::get().check_unsafe_call();
    const SignalPtr recorded = find_event(event)->recorded;
    if (!recorded) return CUDA_SUCCESS;
    return recorded->set ? finish_event(recorded) : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return call(__func__, [&] {
    Captures::get().check_unsafe_call();
    const SignalPtr recorded = find_event(event)->recorded;
    return recorded ? finish_event(recorded) : 0;
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return call(__func__, [&] {
    const auto first = find_event(start);
    const auto second = find_event(end);
    require(first->time && second->time, CUDA_ERROR_INVALID_HANDLE, "an event has no time");
    if (!first->recorded->set || !second->recorded->set) return CUDA_ERROR_NOT_READY;
    output(milliseconds) =
        std::chrono::duration<float, std::milli>(*second->time - *first->time).count();
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
