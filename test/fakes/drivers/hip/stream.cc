// Streams and events.
#include <algorithm>
#include <utility>

#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

StreamPtr new_stream(unsigned flags, int priority = 0) {
  require_value(flags <= hipStreamNonBlocking, "unknown stream flags");
  Device& device = use_device(this_thread().device);
  auto& streams = device.streams;
  const auto gone = [](const StreamPtr& old) {
    return old->destroyed && (!old->last || old->last->spent());
  };
  streams.erase(std::remove_if(streams.begin(), streams.end(), gone), streams.end());
  return streams.emplace_back(device.new_stream(this_thread().device, flags, priority));
}

void add_last(Signals& work, const Stream& stream) {
  if (stream.last && !stream.last->spent()) work.push_back(stream.last);
}

// A stream's own work. The null stream's includes that of its device's blocking streams.
Signals work_of(const Stream& stream) {
  Captures::get().check_not_capturing(&stream, kCaptureUnsupported);
  Signals work;
  add_last(work, stream);
  const Device& device = use_device(stream.device);
  if (&stream == device.null_stream.get()) {
    if (rocm() >= 7) Captures::get().check_default_stream(&device);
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

// For a query or a wait.
SignalPtr recorded_by(hipEvent_t handle) {
  const auto event = find_event(handle);
  if (rocm() >= 6) Captures::get().check_not_capturing(event->stream.lock().get(), kCapturedEvent);
  Captures::get().check_unsafe_call(rocm() >= 7 ? kGlobal : Captures::mode_of_thread());
  return event->recorded;
}

Signals work_asked_about(hipStream_t stream) {
  if (stream != nullptr) Captures::get().check_unsafe_call();
  return work_of(*find_stream(stream));
}

}  // namespace

StreamPtr Device::new_stream(int ordinal, unsigned flags, int priority) {
  auto& queues = hardware.at(std::clamp(priority, -1, 1) + 1);
  HardwareQueuePtr& queue =
      *std::min_element(queues.begin(), queues.end(),
                        [](const auto& a, const auto& b) { return a.use_count() < b.use_count(); });
  if (!queue) queue = std::make_shared<HardwareQueue>();
  return std::make_shared<Stream>(Stream{ordinal, flags, queue});
}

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
  const auto turn = std::make_shared<Signal>();
  if (const SignalPtr before = std::exchange(stream.hardware->last, turn)) also.push_back(before);
  task.turn = turn;
  TaskPtr queued = engine().submit(std::move(task), also);
  stream.last = queued->done;
  return queued;
}

#pragma GCC visibility push(default)
extern "C" {

hipError_t hipStreamCreateWithFlags(hipStream_t* handle, unsigned flags) {
  return call(__func__, [&] {
    hipStream_t& result = output(handle);
    result = state().streams.add(new_stream(flags));
  });
}

hipError_t hipStreamCreateWithPriority(hipStream_t* handle, unsigned flags, int priority) {
  return call(__func__, [&] {
    hipStream_t& result = output(handle);
    result = state().streams.add(new_stream(flags, priority));
  });
}

hipError_t hipStreamBeginCapture(hipStream_t handle, hipStreamCaptureMode mode) {
  return call(__func__, [&] {
    require(handle != nullptr, kCaptureUnsupported, "capturing the null stream");
    const StreamPtr stream = find_stream(handle);
    Captures::get().begin(stream.get(), &use_device(stream->device),
                          stream->flags != hipStreamNonBlocking, mode);
  });
}

// The graph is empty, so there is nothing to keep.
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return call(__func__, [&] {
    output(graph) = pointer_to<hipGraph_t>(new_handle());
    return Captures::get().end(find_stream(stream).get());
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return call(__func__, [&] { require_value(graph != nullptr, "no graph"); });
}

hipError_t hipStreamDestroy(hipStream_t handle) {
  return call(__func__, [&] {
    require(handle != nullptr && handle != hipStreamPerThread, hipErrorInvalidHandle,
            "destroying a stream of the runtime's");
    const StreamPtr stream = find_stream(handle);
    stream->destroyed = true;
    stream->hardware.reset();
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
    const Signals work = work_asked_about(stream);
    const bool idle =
        std::all_of(work.begin(), work.end(), [](const SignalPtr& each) { return each->set; });
    return idle ? finish_queue(work) : hipErrorNotReady;
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call(__func__, [&] { return finish_queue(work_asked_about(stream)); });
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
    // It is called exactly once, after a fault too.
    const auto called = std::make_shared<bool>(false);
    task.callback = [=] {
      *called = true;
      callback(stream, hipSuccess, argument);
    };
    task.on_finish = [=] {
      const int fault = engine().scheduler.sticky();
      if (!*called)
        callback(stream, fault != 0 ? static_cast<hipError_t>(fault) : hipErrorLaunchFailure,
                 argument);
    };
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
    event->stream = stream;
  });
}

hipError_t hipEventQuery(hipEvent_t event) {
  return call(__func__, [&]() -> int {
    const SignalPtr recorded = recorded_by(event);
    if (!recorded) return hipSuccess;
    return recorded->set ? finish_event(recorded) : hipErrorNotReady;
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call(__func__, [&] {
    const SignalPtr recorded = recorded_by(event);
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
