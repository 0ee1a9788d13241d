#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

// Trivially destructible, since calls may come after the thread's destructors have run.
struct ContextStack {
  std::array<CUcontext, 64> handles;
  size_t depth;

  CUcontext top() const { return depth == 0 ? nullptr : handles[depth - 1]; }
  void push(CUcontext handle) {
    require(depth < handles.size(), CUDA_ERROR_OUT_OF_MEMORY, "pushes that are never popped");
    handles[depth++] = handle;
  }
};

thread_local ContextStack stack;

ContextPtr find_context(CUcontext handle) {
  ContextPtr context = state().contexts.find(handle);
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT, "no such context");
  return context;
}

ContextPtr new_context(CUdevice device) {
  auto context = std::make_shared<Context>();
  context->device = device;
  context->handle = state().contexts.add(context);
  return context;
}

void activate(Context& context) {
  context.id = ++state().last_context_id;
  context.legacy = std::make_shared<Stream>(Stream{context.handle});
  ++engine().counters.contexts_created[context.device];
}

void deactivate(Context& context) {
  engine().scheduler.wait(all_work(context));
  const auto owned = [&](const auto& object) { return object.context == context.handle; };
  state().streams.erase_if(owned);
  state().events.erase_if(owned);
  engine().memory.release_owned_by(context.handle);
  context.id = 0;
  context.legacy.reset();
  context.streams.clear();
  context.per_thread.clear();
}

Context& primary_context(CUdevice device) {
  ContextPtr& context = state().primaries.at(checked_device(device));
  if (!context) {
    context = new_context(device);
    context->primary = true;
  }
  return *context;
}

}  // namespace

ContextPtr current_context() {
  require(stack.top() != nullptr, CUDA_ERROR_INVALID_CONTEXT, "no current context");
  ContextPtr context = state().contexts.find(stack.top());
  require(context && context->id != 0, CUDA_ERROR_CONTEXT_IS_DESTROYED,
          "the current context was destroyed");
  return context;
}

ContextPtr context_or_current(CUcontext handle) {
  if (handle == nullptr) return current_context();
  ContextPtr context = find_context(handle);
  require(context->id != 0, CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was reset");
  return context;
}

CUcontext create_context(CUdevice device) {
  const ContextPtr context = new_context(checked_device(device));
  activate(*context);
  stack.push(context->handle);
  return context->handle;
}

Signals all_work(const Context& context) {
  Signals work;
  if (context.legacy && context.legacy->last) work.push_back(context.legacy->last);
  for (const StreamPtr& stream : context.streams) {
    if (stream->last) work.push_back(stream->last);
  }
  return work;
}

int synchronize(const Context& context) {
  Captures::get().check_none_on(context.handle, kCaptureUnsupported);
  ++engine().counters.device_syncs;
  return finish_queue(all_work(context));
}

#pragma GCC visibility push(default)
extern "C" {

CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  return call(__func__, [&] {
    CUcontext& result = output(context);
    result = create_context(device);
  });
}

CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* /*affinities*/, int affinity_count,
                        unsigned /*flags*/, CUdevice device) {
  return call(__func__, [&] {
    CUcontext& result = output(context);
    if (affinity_count != 0) return CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY;
    result = create_context(device);
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return call(__func__, CallType::kHostOnly, [&] {
    const ContextPtr context = find_context(handle);
    require(!context->primary, CUDA_ERROR_INVALID_CONTEXT, "destroying a primary context");
    deactivate(*context);
    state().contexts.erase(handle);
    if (stack.top() == handle) --stack.depth;
  });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(handle != nullptr, "pushing a null context");
    stack.push(find_context(handle)->handle);
  });
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  return call(__func__, CallType::kHostOnly, [&] {
    require(stack.depth > 0, CUDA_ERROR_INVALID_CONTEXT, "no context to pop");
    if (handle != nullptr) *handle = stack.top();
    --stack.depth;
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return call(__func__, CallType::kHostOnly, [&] {
    if (handle != nullptr) find_context(handle);
    if (stack.depth > 0) --stack.depth;
    if (handle != nullptr) stack.push(handle);
  });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return call(__func__, CallType::kHostOnly, [&] { output(handle) = stack.top(); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call(__func__, CallType::kHostOnly, [&] {
    // The usual way to ask whether there is a context, so its absence breaks no rule.
    if (stack.top() == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    output(device) = current_context()->device;
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSynchronize() {
  return call(__func__, [&] { return synchronize(*current_context()); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return call(__func__, [&] {
    Context& context = primary_context(device);
    output(handle) = context.handle;
    if (context.id == 0) activate(context);
    ++context.retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call(__func__, CallType::kHostOnly, [&] {
    Context& context = primary_context(device);
    require(context.retains > 0, CUDA_ERROR_INVALID_CONTEXT, "a release without a retain");
    if (--context.retains == 0) deactivate(context);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return call(__func__, CallType::kHostOnly, [&] { deactivate(primary_context(device)); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return call(__func__, CallType::kHostOnly, [&] {
    output(active) = primary_context(device).id != 0 ? 1 : 0;
    output(flags) = 0;
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
