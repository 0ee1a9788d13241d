// Kernels. By default no image can be loaded, as under CUDA_DISABLE_JIT. SOFTGPU_PTX, which is
// read at each load, has PTX interpreted: 1 faithfully, 2 with a bit of each 32-bit store flipped.
#include <cstring>
#include <utility>

#include "cuda/driver.h"
#include "cuda/ptx.h"

namespace softgpu::cuda {
namespace {

constexpr unsigned kLargestBlock = 1024;

struct Module {
  ptx::Program program;
  uint64_t context_id;
  bool miscompiled;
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
  const long mode = environment_number("SOFTGPU_PTX", 0);
  if (mode == 0) return CUDA_ERROR_JIT_COMPILATION_DISABLED;
  try {
    const auto module = std::make_shared<Module>(Module{ptx::parse(text), context->id, mode == 2});
    module->function = loaded().functions.add(module);
    *handle = loaded().modules.add(module);
  } catch (const ptx::Error& error) {
    refuse(CUDA_ERROR_INVALID_PTX, error.what());
  }
  return CUDA_SUCCESS;
}

// No peer access is enabled, and pageable memory is out of a kernel's reach.
std::byte* reach(int device, Address address, size_t size) {
  const Region* region = engine().memory.find(address);
  if (region == nullptr || !region->holds(address, size))
    throw ptx::Error("a kernel leaves the allocated memory");
  if (region->kind == Kind::kMapping && region->flags == 0)
    throw ptx::Error("a kernel uses a mapping without cuMemSetAccess");
  if (!region->on_host() && region->kind != Kind::kManaged && region->device != device)
    throw ptx::Error("a kernel uses another GPU's memory");
  return region->bytes.get() + (address - region->begin);
}

struct Launch {
  std::shared_ptr<const Module> module;
  int device;
  unsigned blocks;
  unsigned block_size;
  std::vector<std::byte> parameter;

  void operator()() const {
    const Lock lock(engine().mutex);
    const auto load = [&](Address address, void* to, size_t size) {
      std::memcpy(to, reach(device, address, size), size);
    };
    const auto store = [&](Address address, const void* from, size_t size) {
      std::byte* to = reach(device, address, size);
      std::memcpy(to, from, size);
      if (module->miscompiled && size == 4) *to ^= std::byte{1};
      engine().watch.note(Transfer{Shape{size}, Side(Place{address})});
    };
    try {
      ptx::run(module->program, blocks, block_size, parameter, {load, store});
    } catch (const ptx::Error& error) {
      note_violation(error.what());
      engine().scheduler.set_sticky(CUDA_ERROR_ILLEGAL_ADDRESS);
    }
  }
};

void launch(CUfunction function, unsigned blocks, unsigned block_size, CUstream handle,
            const std::byte* parameter) {
  const auto module = usable(loaded().functions.find(function));
  const ContextPtr context = current_context();
  const StreamPtr stream = find_stream(handle);
  require(stream->context == context->handle, CUDA_ERROR_INVALID_HANDLE,
          "a stream of another context");
  require_value(blocks > 0 && blocks <= INT32_MAX && block_size > 0 && block_size <= kLargestBlock,
                "an empty or oversized launch");
  Task task;
  task.callback = Launch{module,
                         context->device,
                         blocks,
                         block_size,
                         {parameter, parameter + module->program.parameter_bytes}};
  enqueue(*stream, std::move(task));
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
    require_value(parameters != nullptr && parameters[0] != nullptr, "a null parameter");
    launch(function, grid_x, block_x, stream, static_cast<const std::byte*>(parameters[0]));
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
