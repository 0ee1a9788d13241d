// Kernels: as under CUDA_DISABLE_JIT, no image can be loaded, so no module or function exists.
#include <cstring>

#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

CUresult load(const CUmodule* module, const void* image) {
  current_context();
  require_value(module != nullptr && image != nullptr, "a null module or image");
  const bool is_ptx = std::strstr(static_cast<const char*>(image), ".version") != nullptr;
  return is_ptx ? CUDA_ERROR_JIT_COMPILATION_DISABLED : CUDA_ERROR_INVALID_IMAGE;
}

CUresult refuse_handle(const char* symbol) {
  return call(symbol, [] { refuse(CUDA_ERROR_INVALID_HANDLE, "no module is loaded"); });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call(__func__, [&] { return load(module, image); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  return call(__func__, [&] { return load(module, image); });
}

CUresult cuModuleUnload(CUmodule) { return refuse_handle(__func__); }

CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char*) { return refuse_handle(__func__); }

CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream, void**, void**) {
  return refuse_handle(__func__);
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
