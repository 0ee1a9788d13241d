// Error names. They answer in any state, and are neither counted nor failed.
#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

struct Error {
  CUresult code;
  const char* name;
  const char* text;
};

#define SOFTGPU_ERROR(code, text) \
  Error { code, #code, text }

constexpr std::array kErrors{
    SOFTGPU_ERROR(CUDA_SUCCESS, "no error"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_VALUE, "an argument is not valid"),
    SOFTGPU_ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    SOFTGPU_ERROR(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialised"),
    SOFTGPU_ERROR(CUDA_ERROR_DEINITIALIZED, "the driver is shutting down"),
    SOFTGPU_ERROR(CUDA_ERROR_STUB_LIBRARY, "the library is a stub"),
    SOFTGPU_ERROR(CUDA_ERROR_NO_DEVICE, "there is no device"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_DEVICE, "no such device"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_IMAGE, "the kernel image is not valid"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_CONTEXT, "the context is not valid"),
    SOFTGPU_ERROR(CUDA_ERROR_MAP_FAILED, "a mapping failed"),
    SOFTGPU_ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image suits the device"),
    SOFTGPU_ERROR(CUDA_ERROR_ECC_UNCORRECTABLE, "an uncorrectable memory error"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_PTX, "the PTX did not compile"),
    SOFTGPU_ERROR(CUDA_ERROR_NVLINK_UNCORRECTABLE, "an uncorrectable NVLink error"),
    SOFTGPU_ERROR(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, "there is no PTX compiler"),
    SOFTGPU_ERROR(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
    SOFTGPU_ERROR(CUDA_ERROR_JIT_COMPILATION_DISABLED, "PTX compilation is disabled"),
    SOFTGPU_ERROR(CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY, "execution affinity is not supported"),
    SOFTGPU_ERROR(CUDA_ERROR_OPERATING_SYSTEM, "a system call failed"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_HANDLE, "a handle is not valid"),
    SOFTGPU_ERROR(CUDA_ERROR_ILLEGAL_STATE, "not allowed in the present state"),
    SOFTGPU_ERROR(CUDA_ERROR_NOT_FOUND, "not found"),
    SOFTGPU_ERROR(CUDA_ERROR_NOT_READY, "the work has not finished"),
    SOFTGPU_ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "the device used an illegal address"),
    SOFTGPU_ERROR(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "a kernel needs too many resources"),
    SOFTGPU_ERROR(CUDA_ERROR_LAUNCH_TIMEOUT, "a kernel ran for too long"),
    SOFTGPU_ERROR(CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE, "the primary context is active"),
    SOFTGPU_ERROR(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed"),
    SOFTGPU_ERROR(CUDA_ERROR_ASSERT, "an assertion failed on the device"),
    SOFTGPU_ERROR(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "the memory is already registered"),
    SOFTGPU_ERROR(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
    SOFTGPU_ERROR(CUDA_ERROR_HARDWARE_STACK_ERROR, "a kernel's stack is corrupt"),
    SOFTGPU_ERROR(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a kernel ran an illegal instruction"),
    SOFTGPU_ERROR(CUDA_ERROR_MISALIGNED_ADDRESS, "a kernel used a misaligned address"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_ADDRESS_SPACE, "a kernel used the wrong address space"),
    SOFTGPU_ERROR(CUDA_ERROR_INVALID_PC, "a kernel's program counter is not valid"),
    SOFTGPU_ERROR(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"),
    SOFTGPU_ERROR(CUDA_ERROR_NOT_PERMITTED, "not permitted"),
    SOFTGPU_ERROR(CUDA_ERROR_NOT_SUPPORTED, "not supported"),
    SOFTGPU_ERROR(CUDA_ERROR_SYSTEM_NOT_READY, "the system is not ready"),
    SOFTGPU_ERROR(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "the kernel module and the library differ"),
    SOFTGPU_ERROR(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not allowed during a capture"),
    SOFTGPU_ERROR(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the capture has failed"),
    SOFTGPU_ERROR(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream would join a capture"),
    SOFTGPU_ERROR(CUDA_ERROR_TIMEOUT, "the wait timed out"),
    SOFTGPU_ERROR(CUDA_ERROR_UNKNOWN, "an unknown error"),
};

CUresult look_up(CUresult code, const char* Error::*field, const char** result) {
  if (result == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *result = nullptr;
  for (const Error& error : kErrors) {
    if (error.code == code) *result = error.*field;
  }
  return *result != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuGetErrorName(CUresult code, const char** name) {
  return look_up(code, &Error::name, name);
}

CUresult cuGetErrorString(CUresult code, const char** text) {
  return look_up(code, &Error::text, text);
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
