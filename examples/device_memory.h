/* Just enough GPU programming for the examples. Compile with -DUSE_CUDA and link -lcuda, with
 * -DUSE_LEVEL_ZERO and -lze_loader, or with -DUSE_HIP and -lamdhip64. Nothing here knows of gpuio.
 */
#ifndef DEVICE_MEMORY_H
#define DEVICE_MEMORY_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define DEVICE_CHECK(call) device_check((int)(call), #call)

static inline void device_check(int result, const char* call) {
  if (result == 0) return;
  fprintf(stderr, "%s failed with %#x\n", call, result);
  exit(2);
}

#if defined(USE_CUDA)
#include <cuda.h>

static inline void device_start(void) {
  CUdevice device;
  CUcontext context;
  DEVICE_CHECK(cuInit(0));
  DEVICE_CHECK(cuDeviceGet(&device, 0));
  DEVICE_CHECK(cuDevicePrimaryCtxRetain(&context, device));
  DEVICE_CHECK(cuCtxSetCurrent(context));
}

static inline void* device_allocate(size_t bytes) {
  CUdeviceptr memory;
  DEVICE_CHECK(cuMemAlloc(&memory, bytes));
  return (void*)memory;
}

static inline void device_free(void* memory) { DEVICE_CHECK(cuMemFree((CUdeviceptr)memory)); }

static inline void device_upload(void* device, const void* host, size_t bytes) {
  DEVICE_CHECK(cuMemcpyHtoD((CUdeviceptr)device, host, bytes));
}

static inline void device_download(void* host, const void* device, size_t bytes) {
  DEVICE_CHECK(cuMemcpyDtoH(host, (CUdeviceptr)device, bytes));
}

#elif defined(USE_LEVEL_ZERO)
#include <level_zero/ze_api.h>

static ze_device_handle_t device_handle;
static ze_context_handle_t device_context;
static ze_command_list_handle_t device_list;

static inline void device_start(void) {
  const ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                         .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  ze_driver_handle_t driver;
  uint32_t one = 1;
  DEVICE_CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  DEVICE_CHECK(zeDriverGet(&one, &driver));
  DEVICE_CHECK(zeDeviceGet(driver, &one, &device_handle));
  DEVICE_CHECK(zeContextCreate(driver, &context, &device_context));
  DEVICE_CHECK(zeCommandListCreateImmediate(device_context, device_handle, &queue, &device_list));
}

static inline void* device_allocate(size_t bytes) {
  const ze_device_mem_alloc_desc_t kind = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* memory;
  DEVICE_CHECK(zeMemAllocDevice(device_context, &kind, bytes, 64, device_handle, &memory));
  return memory;
}

static inline void device_free(void* memory) { DEVICE_CHECK(zeMemFree(device_context, memory)); }

static inline void device_upload(void* device, const void* host, size_t bytes) {
  DEVICE_CHECK(zeCommandListAppendMemoryCopy(device_list, device, host, bytes, NULL, 0, NULL));
}

static inline void device_download(void* host, const void* device, size_t bytes) {
  DEVICE_CHECK(zeCommandListAppendMemoryCopy(device_list, host, device, bytes, NULL, 0, NULL));
}

#elif defined(USE_HIP)
#include <hip/hip_runtime_api.h>

static inline void device_start(void) { DEVICE_CHECK(hipSetDevice(0)); }

static inline void* device_allocate(size_t bytes) {
  void* memory;
  DEVICE_CHECK(hipMalloc(&memory, bytes));
  return memory;
}

static inline void device_free(void* memory) { DEVICE_CHECK(hipFree(memory)); }

static inline void device_upload(void* device, const void* host, size_t bytes) {
  DEVICE_CHECK(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice));
}

static inline void device_download(void* host, const void* device, size_t bytes) {
  DEVICE_CHECK(hipMemcpy(host, device, bytes, hipMemcpyDeviceToHost));
}

#else
#error "define USE_CUDA, USE_LEVEL_ZERO or USE_HIP"
#endif

#endif
