// Streams and events.
#include <algorithm>
#include <utility>

#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

StreamPtr new_stream(unsigned flags) {
  auto& streams = use_device(this_thread().device).streams;
  const auto gone = [](const StreamPtr& old) {
    return old->destroyed && (!old->last || old->last->spent());
  };
  streams.erase(std::remove_if(streams.begin(), streams.end(), gone), streams.end());
  return streams.emplace_back(std::make_shared<Stream>(Stream{this_thread().device, flags}));
}

void add_last(Signals& work, const Stream& stream) {
  if (stream.last && !stream.last->spent()) work.push_back(stream.last);
}

// A stream's own work. The null stream's includes that of its device's blocking streams.
Signals work_of(const Stream& stream) {
  Signals work;
  add_last(work, stream);
  const Device& device = use_device(stream.device);
  if (&stream == device.null_stream.get()) {
    for (const StreamPtr& other : device.streams) {
      if (other->flags != hipStreamNonBlocking) add_last(work, *other);
    }
  }
  return work;
}

std::shared_ptr<Event> find_event(hipEvent_t handle) {
  auto event = state().events.find(handle);
  require(event != nullptr, hipErrorInvalidHandle, "no such event");
  return event;
}

}  // namespace

StreamPtr find_stream(hipStream_t handle) {
  if (handle == nullptr) return use_device(this_thread().device).null_stream;
  if (handle == hipStreamPerThread) {
    StreamPtr& stream = use_device(this_thread().device).per_thread[std::this_thread::get_id()];
    if (!stream) stream = new_stream(hipStreamDefault);
    return stream;
  }
  StreamPtr stream = state().streams.find(handle);
  require(stream != nullptr, hipErrorContextIsDestroyed, "no such stream");
  return stream;
}

TaskPtr enqueue(Stream& stream, Task task, Signals also) {
  for (SignalPtr& signal : work_of(stream)) also.push_back(std::move(signal));
  if (stream.flags != hipStreamNonBlocking) add_last(also, *use_device(stream.device).null_stream);
  TaskPtr queued = engine().submit(std::move(task), also);
  stream.last = queued->done;
  return queued;
}

#pragma GCC visibility push(default)
extern "C" {

hipError_t hipStreamCreateWithFlags(hipStream_t* handle, unsigned flags) {
  return call(__func__, [&] {
    require_value(flags <= hipStreamNonBlocking, "unknown stream flags");
    hipStream_t& result = output(handle);
    result = state().streams.add(new_stream(flags));
  });
}

hipError_t hipStreamDestroy(hipStream_t handle) {
  return call(__func__, [&] {
    require(handle != nullptr && handle != hipStreamPerThread, hipErrorInvalidHandle,
            "destroying a stream of the runtime's");
    find_stream(handle)->destroyed = true;
    state().streams.erase(handle);
  });
}

// Neither starts the runtime nor sets the last error.
int hipGetStreamDeviceId(hipStream_t handle) {
  const Lock lock(engine().mutex);
  if (handle == nullptr || handle == hipStreamPerThread) return this_thread().device;
  const StreamPtr stream = state().streams.find(handle);
  return stream ? stream->device : -1;
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return call(__func__, [&]() -> int {
    const Signals work = work_of(*find_stream(stream));
    const bool idle =
        std::all_of(work.begin(), work.end(), [](const SignalPtr& each) { return each->set; });
    return idle ? finish_queue(work) : hipErrorNotReady;
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call(__func__, [&] { return finish_queue(work_of(*find_stream(stream))); });
}

hipError_t hipStreamWaitEvent(hipStream_t handle, hipEvent_t event, unsigned flags) {
  return call(__func__, [&] {
    const StreamPtr stream = find_stream(handle);
    require_value(flags == 0, "flags must be 0");
    if (const SignalPtr recorded = find_event(event)->recorded) enqueue(*stream, {}, {recorded});
  });
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* argument,
                                unsigned flags) {
  return call(__func__, [&] {
    require_value(callback != nullptr && flags == 0, "a null callback, or flags");
    Task task;
    task.callback = [=] { callback(stream, hipSuccess, argument); };
    enqueue(*find_stream(stream), std::move(task));
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* handle, unsigned flags) {
  return call(__func__, [&] {
    constexpr unsigned kKnown = hipEventBlockingSync | hipEventDisableTiming |
                                hipEventInterprocess | hipEventReleaseToDevice |
                                hipEventReleaseToSystem;
    require_value((flags & ~kKnown) == 0, "unknown event flags");
    hipEvent_t& result = output(handle);
    result = state().events.add(std::make_shared<Event>(Event{this_thread().device}));
  });
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return call(__func__, [&] {
    find_event(event);
    state().events.erase(event);
  });
}

hipError_t hipEventRecord(hipEvent_t event_handle, hipStream_t stream_handle) {
  return call(__func__, [&] {
    const auto event = find_event(event_handle);
    const StreamPtr stream = find_stream(stream_handle);
    require(event->device == stream->device, hipErrorInvalidHandle,
            "the event and the stream are of different devices");
    event->recorded = enqueue(*stream, {})->done;
  });
}

hipError_t hipEventQuery(hipEvent_t event) {
  return call(__func__, [&]() -> int {
    const SignalPtr recorded = find_event(event)->recorded;
    if (!recorded) return hipSuccess;
    return recorded->set ? finish_event(recorded) : hipErrorNotReady;
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call(__func__, [&] {
    const SignalPtr recorded = find_event(event)->recorded;
    return recorded ? finish_event(recorded) : 0;
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::hip

const int softgpu::vendor::kHighAddresses = 0;

void softgpu::vendor::count_live_objects(SoftgpuCounters& counters) {
  counters.live_streams = hip::state().streams.size();
  counters.live_events = hip::state().events.size();
}
