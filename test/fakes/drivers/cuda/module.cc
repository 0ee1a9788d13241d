// Kernels. Unless SOFTGPU_KERNELS has PTX interpreted, none can be loaded, as under
// CUDA_DISABLE_JIT.
#include <cstring>
#include <utility>

#include "cuda/driver.h"
#include "cuda/ptx.h"
#include "engine/kernel.h"

namespace softgpu::cuda {
namespace {

constexpr unsigned kLargestBlock = 1024;

struct Module {
  ptx::Program program;
  uint64_t context_id;
  Kernels mode;
  CUfunction function = nullptr;
};

struct Loaded {
  Handles<CUmodule, Module> modules;
  Handles<CUfunction, Module> functions;
};

Loaded& loaded() {
  static auto* const instance = new Loaded;
  return *instance;
}

// A module belongs to one life of one context.
std::shared_ptr<Module> usable(std::shared_ptr<Module> module) {
  require(module && module->context_id == current_context()->id, CUDA_ERROR_INVALID_HANDLE,
          "no such module in this context");
  return module;
}

CUresult load(CUmodule* handle, const void* image) {
  const ContextPtr context = current_context();
  require_value(handle != nullptr && image != nullptr, "a null module or image");
  const auto* text = static_cast<const char*>(image);
  if (std::strstr(text, ".version") == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  const Kernels mode = kernel_mode();
  if (mode == Kernels::kRefused) return CUDA_ERROR_JIT_COMPILATION_DISABLED;
  try {
    const auto module = std::make_shared<Module>(Module{ptx::parse(text), context->id, mode});
    module->function = loaded().functions.add(module);
    *handle = loaded().modules.add(module);
  } catch (const ptx::Error& error) {
    refuse(CUDA_ERROR_INVALID_PTX, error.what());
  }
  return CUDA_SUCCESS;
}

void launch(CUfunction function, unsigned blocks, unsigned block_size, CUstream handle,
            void** arguments) {
  const auto module = usable(loaded().functions.find(function));
  const ContextPtr context = current_context();
  const StreamPtr stream = find_stream(handle);
  require(stream->context == context->handle, CUDA_ERROR_INVALID_HANDLE,
          "a stream of another context");
  require_value(blocks > 0 && blocks <= INT32_MAX && block_size > 0 && block_size <= kLargestBlock,
                "an empty or oversized launch");
  std::vector<std::byte> parameters;
  for (const auto& [offset, size] : module->program.parameters) {
    require_value(arguments != nullptr && *arguments != nullptr, "a null parameter");
    parameters.resize(offset + size);
    std::memcpy(&parameters[offset], *arguments++, size);
  }
  const auto threads = [=, memory = KernelMemory(context->device, module->mode)] {
    ptx::run(module->program, blocks, block_size, parameters,
             {[&](Address address, void* to, size_t size) { memory.load(address, to, size); },
              [&](Address address, const void* from, size_t size) {
                memory.store(address, from, size);
              }});
  };
  enqueue(*stream, kernel_task(threads, CUDA_ERROR_ILLEGAL_ADDRESS));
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

CUresult cuModuleUnload(CUmodule module) {
  return call(__func__, [&] {
    loaded().functions.erase(usable(loaded().modules.find(module))->function);
    loaded().modules.erase(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return call(__func__, [&] {
    const auto module = usable(loaded().modules.find(handle));
    require_value(name != nullptr, "a null name");
    if (module->program.entry != name) return CUDA_ERROR_NOT_FOUND;
    output(function) = module->function;
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return call(__func__, [&] {
    require(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && shared_bytes == 0 &&
                extra == nullptr,
            CUDA_ERROR_NOT_SUPPORTED, "only plain launches in one dimension are interpreted");
    launch(function, grid_x, block_x, stream, parameters);
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
