// Modules and kernels.
#include "engine/kernel.h"

#include <bitset>
#include <cstring>
#include <string_view>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

constexpr uint32_t kArguments = 4;

struct Module {
  ze_context_handle_t context;
  int device;
  Kernels mode;
  std::string image;
};

struct Kernel {
  std::shared_ptr<Module> module;
  KnownKernel arguments{};
  std::bitset<kArguments> given{};
  uint32_t group_size = 1;
  ze_kernel_indirect_access_flags_t indirect = 0;
};

struct Loaded {
  Handles<ze_module_handle_t, Module> modules;
  Handles<ze_kernel_handle_t, Kernel> kernels;
};

Loaded& loaded() {
  static auto* const instance = new Loaded;
  return *instance;
}

ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t* description, ze_module_handle_t* handle,
                          ze_module_build_log_handle_t* /*log*/) {
  return call("zeModuleCreate", [&] {
    find(state().contexts, context);
    const auto& wanted = structure(description, ZE_STRUCTURE_TYPE_MODULE_DESC);
    std::string image(reinterpret_cast<const char*>(&pointee(wanted.pInputModule)),
                      wanted.inputSize);
    require_argument(wanted.format == ZE_MODULE_FORMAT_IL_SPIRV && image.size() % 4 == 0 &&
                         image.rfind("\x03\x02\x23\x07", 0) == 0,
                     "not SPIR-V");
    if (kernel_mode() == Kernels::kRefused) return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    pointee(handle) = loaded().modules.add(std::make_shared<Module>(
        Module{context, find_device(device).index, kernel_mode(), std::move(image)}));
    return ZE_RESULT_SUCCESS;
  });
}

ze_result_t destroy_module(ze_module_handle_t handle) {
  return call("zeModuleDestroy", [&] {
    find(state().contexts, find(loaded().modules, handle)->context);
    loaded().modules.erase(handle);
  });
}

ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t* description,
                          ze_kernel_handle_t* handle) {
  return call("zeKernelCreate", [&] {
    const std::string_view name =
        &pointee(structure(description, ZE_STRUCTURE_TYPE_KERNEL_DESC).pKernelName);
    const auto owner = find(loaded().modules, module);
    require(name == KnownKernel::kName && owner->image.find(name) != std::string::npos,
            ZE_RESULT_ERROR_INVALID_KERNEL_NAME, "no such kernel");
    pointee(handle) = loaded().kernels.add(std::make_shared<Kernel>(Kernel{owner}));
  });
}

ze_result_t set_argument(ze_kernel_handle_t handle, uint32_t index, size_t size,
                         const void* value) {
  return call("zeKernelSetArgumentValue", CallType::kHostOnly, [&] {
    Kernel& kernel = *find(loaded().kernels, handle);
    require(index < kArguments, ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, "no such argument");
    const bool pointer = index < kernel.arguments.pointers.size();
    require(size == (pointer ? sizeof(Address) : KnownKernel::structure_size()),
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, "an argument of the wrong size");
    const auto* bytes = &pointee(static_cast<const std::byte*>(value));
    if (pointer) {
      Address& address = kernel.arguments.pointers.at(index);
      std::memcpy(&address, bytes, size);
      require_argument(address == 0 || engine().memory.find(address) != nullptr,
                       "a pointer that is neither allocated nor imported");
    } else {
      kernel.arguments.structure.assign(bytes, bytes + size);
    }
    kernel.given.set(index);
  });
}

}  // namespace

Task launch_task(ze_kernel_handle_t handle, const ze_group_count_t& groups, const Queue& queue) {
  const Kernel& kernel = *find(loaded().kernels, handle);
  const Module& module = *kernel.module;
  require_argument(queue.group == kComputeGroup, "a kernel on a copy engine");
  require_argument(module.context == queue.context && module.device == queue.device,
                   "a kernel of another context or device");
  require_argument(kernel.given.all(), "an argument has not been set");
  require(kernel.group_size == KnownKernel::kGroupSize && groups.groupCountX > 0 &&
              groups.groupCountY == 1 && groups.groupCountZ == 1,
          ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, "not the kernel's shape of launch");
  // Indirect access covers the driver's allocations, but never imported memory.
  const auto resident = [pointers = kernel.arguments.pointers,
                         indirect = kernel.indirect](const Region& region) {
    if (std::any_of(pointers.begin(), pointers.end(),
                    [&](Address each) { return region.holds(each, 1); }))
      return true;
    const bool on_device = region.kind == Kind::kDevice || region.kind == Kind::kMapping;
    return on_device && (indirect & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE) != 0;
  };
  return kernel_task(
      [arguments = kernel.arguments, threads = size_t{groups.groupCountX} * kernel.group_size,
       memory = KernelMemory(queue.device, module.mode, resident)] {
        arguments.run(threads, memory);
      },
      ZE_RESULT_ERROR_DEVICE_LOST);
}

void fill_table(ze_module_dditable_t& table) {
  table.pfnCreate = create_module;
  table.pfnDestroy = destroy_module;
}

void fill_table(ze_kernel_dditable_t& table) {
  table.pfnCreate = create_kernel;
  table.pfnSetArgumentValue = set_argument;
  table.pfnDestroy = [](ze_kernel_handle_t kernel) {
    return call("zeKernelDestroy", CallType::kHostOnly, [&] {
      find(loaded().kernels, kernel);
      loaded().kernels.erase(kernel);
    });
  };
  table.pfnSetGroupSize = [](ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    return call("zeKernelSetGroupSize", CallType::kHostOnly,
                [&] { find(loaded().kernels, kernel)->group_size = y == 1 && z == 1 ? x : 0; });
  };
  table.pfnSetIndirectAccess = [](ze_kernel_handle_t kernel,
                                  ze_kernel_indirect_access_flags_t flags) {
    return call("zeKernelSetIndirectAccess", CallType::kHostOnly,
                [&] { find(loaded().kernels, kernel)->indirect = flags; });
  };
}

}  // namespace softgpu::ze
