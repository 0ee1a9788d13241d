#include <algorithm>
#include <utility>

#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

StreamPtr new_stream(Context& context, unsigned flags) {
  auto& streams = context.streams;
  const auto gone = [](const StreamPtr& old) {
    return old->destroyed && (!old->last || old->last->spent());
  };
  streams.erase(std::remove_if(streams.begin(), streams.end(), gone), streams.end());
  return streams.emplace_back(std::make_shared<Stream>(Stream{context.handle, flags}));
}

void add_last(Signals& work, const Stream& stream) {
  if (stream.last && !stream.last->spent()) work.push_back(stream.last);
}

// A stream's own work. The legacy stream's includes that of every blocking stream.
Signals work_of(const Stream& stream) {
  Captures::get().check_not_capturing(&stream, kCaptureUnsupported);
  Signals work;
  add_last(work, stream);
  const ContextPtr context = context_or_current(stream.context);
  if (&stream == context->legacy.get()) {
    Captures::get().check_default_stream(stream.context);
    for (const StreamPtr& other : context->streams) {
      if (other->flags != CU_STREAM_NON_BLOCKING) add_last(work, *other);
    }
  }
  return work;
}

void create_stream(CUstream* handle, unsigned flags) {
  const ContextPtr context = current_context();
  require_value(flags <= CU_STREAM_NON_BLOCKING, "unknown stream flags");
  CUstream& result = output(handle);
  result = state().streams.add(new_stream(*context, flags));
}

}  // namespace

CUstream& default_stream() {
  thread_local CUstream stream = CU_STREAM_LEGACY;
  return stream;
}

StreamPtr find_stream(CUstream handle) {
  if (handle == nullptr) handle = default_stream();
  if (handle == CU_STREAM_LEGACY) return current_context()->legacy;
  if (handle == CU_STREAM_PER_THREAD) {
    const ContextPtr context = current_context();
    StreamPtr& stream = context->per_thread[std::this_thread::get_id()];
    if (!stream) stream = new_stream(*context, CU_STREAM_DEFAULT);
    return stream;
  }
  StreamPtr stream = state().streams.find(handle);
  require(stream != nullptr, CUDA_ERROR_INVALID_HANDLE, "no such stream");
  return stream;
}

TaskPtr enqueue(Stream& stream, Task task, Signals also) {
  for (SignalPtr& signal : work_of(stream)) also.push_back(std::move(signal));
  if (stream.flags != CU_STREAM_NON_BLOCKING) {
    add_last(also, *context_or_current(stream.context)->legacy);
  }
  TaskPtr queued = engine().submit(std::move(task), also);
  stream.last = queued->done;
  return queued;
}

#pragma GCC visibility push(default)
extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return call(__func__, [&] { create_stream(stream, flags); });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  return call(__func__, [&] { create_stream(stream, flags); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] {
    current_context();
    for (int* bound : {least, greatest}) {
      if (bound != nullptr) *bound = 0;
    }
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return call(__func__, [&] {
    const StreamPtr stream = state().streams.find(handle);
    require(stream != nullptr, CUDA_ERROR_INVALID_HANDLE, "no such stream");
    stream->destroyed = true;
    state().streams.erase(handle);
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return call(__func__, [&] { output(flags) = find_stream(stream)->flags; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call(__func__, [&] { output(context) = find_stream(stream)->context; });
}

CUresult cuStreamQuery(CUstream stream) {
  return call(__func__, [&]() -> int {
    Captures::get().check_unsafe_call();
    const Signals work = work_of(*find_stream(stream));
    const bool idle =
        std::all_of(work.begin(), work.end(), [](const SignalPtr& each) { return each->set; });
    return idle ? finish_queue(work) : CUDA_ERROR_NOT_READY;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call(__func__, [&] {
    Captures::get().check_unsafe_call();
    return finish_queue(work_of(*find_stream(stream)));
  });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  return call(__func__, [&] {
    const StreamPtr stream = find_stream(handle);
    require_value(flags == 0, "flags that only a capture accepts");
    if (const SignalPtr recorded = find_event(event)->recorded) enqueue(*stream, {}, {recorded});
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* argument) {
  return call(__func__, [&] {
    require_value(function != nullptr, "a null host function");
    Task task;
    task.callback = [function, argument] { function(argument); };
    enqueue(*find_stream(stream), std::move(task));
  });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return call(__func__, [&] {
    const StreamPtr stream = find_stream(handle);
    require(stream != context_or_current(stream->context)->legacy, kCaptureUnsupported,
            "capturing the legacy stream");
    Captures::get().begin(stream.get(), stream->context, stream->flags != CU_STREAM_NON_BLOCKING,
                          mode);
  });
}

// The graph is empty, so there is nothing to keep.
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call(__func__, [&] {
    output(graph) = pointer_to<CUgraph>(new_handle());
    return Captures::get().end(find_stream(stream).get());
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call(__func__, [&] { require_value(graph != nullptr, "no graph"); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call(__func__, [&] {
    output(status) = Captures::get().has(find_stream(stream).get())
                         ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                         : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(output(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED, "no such capture mode");
    *mode = static_cast<CUstreamCaptureMode>(std::exchange(Captures::mode_of_thread(), *mode));
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
