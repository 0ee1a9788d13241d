// Code objects and launches.
#include <elf.h>

#include <cstring>
#include <string_view>

#include "engine/kernel.h"
#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

struct Module {
  int device;
  int resets;
  Kernels mode;
  std::string image;
};

struct Loaded {
  Handles<hipModule_t, Module> modules;
  Handles<hipFunction_t, Module> functions;
};

Loaded& loaded() {
  static auto* const instance = new Loaded;
  return *instance;
}

// A module belongs to one life of one device.
std::shared_ptr<Module> usable(std::shared_ptr<Module> module, int device) {
  require(module && module->device == device && module->resets == use_device(device).resets,
          hipErrorInvalidHandle, "no such module on this device");
  return module;
}

// The low byte of a code object's flags, from LLVM's guide to the AMDGPU back end.
unsigned machine_of(std::string_view name) {
  return name == "gfx90a" ? 0x3f : name == "gfx942" ? 0x4c : name == "gfx950" ? 0x4f : 0;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

hipError_t hipModuleLoadData(hipModule_t* handle, const void* image) {
  return call(__func__, [&] {
    const auto& header = output(static_cast<const Elf64_Ehdr*>(image));
    require(std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU &&
                header.e_type == ET_DYN,
            hipErrorInvalidImage, "not a linked code object");
    require((header.e_flags & 0xff) == machine_of(chip()), hipErrorNoBinaryForGpu,
            "another chip's code");
    if (kernel_mode() == Kernels::kRefused) return hipErrorNoBinaryForGpu;
    const int device = this_thread().device;
    output(handle) = loaded().modules.add(
        std::make_shared<Module>(Module{device,
                                        use_device(device).resets,
                                        kernel_mode(),
                                        {static_cast<const char*>(image), header.e_shoff}}));
    return hipSuccess;
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t handle, const char* name) {
  return call(__func__, [&] {
    const auto module = usable(loaded().modules.find(handle), this_thread().device);
    const std::string wanted = &output(name);
    if (wanted != KnownKernel::kName || module->image.find(wanted + ".kd") == std::string::npos)
      return hipErrorNotFound;
    output(function) = loaded().functions.add(module);
    return hipSuccess;
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t handle,
                                 void** parameters, void** extra) {
  return call(__func__, [&] {
    const StreamPtr stream = find_stream(handle);
    const auto module = usable(loaded().functions.find(function), stream->device);
    const size_t threads = size_t{grid_x} * block_x;
    require_value(threads > 0 && threads <= UINT32_MAX && block_x == KnownKernel::kGroupSize &&
                      grid_y * grid_z * block_y * block_z == 1 && shared_bytes == 0,
                  "not the kernel's shape of launch");
    require_value(parameters != nullptr && extra == nullptr, "only plain parameters are modelled");
    KnownKernel kernel;
    for (Address& pointer : kernel.pointers) std::memcpy(&pointer, *parameters++, sizeof pointer);
    const auto* structure = static_cast<const std::byte*>(*parameters);
    kernel.structure.assign(structure, structure + KnownKernel::structure_size());
    enqueue(*stream, kernel_task(
                         [=, memory = KernelMemory(stream->device, module->mode)] {
                           kernel.run(threads, memory);
                         },
                         hipErrorIllegalAddress));
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::hip
