#include "device/level_zero_kernel.hpp"

#include "device/level_zero_queue.hpp"
#include "kernel/work.hpp"

namespace gpuio {
namespace {

constexpr auto check = LevelZeroDriver::check;

constexpr std::uint32_t kSpirv[] = {
#include "kernel/move.spirv.inc"
};

}  // namespace

LevelZeroKernel::LevelZeroKernel(const LevelZeroPlace& place, const LevelZeroMemory& memory)
    : place_(place), memory_(memory) {
  try {
    load();
  } catch (const Error& error) {
    defect([&] { return error.what(); });
  }
}

LevelZeroKernel::~LevelZeroKernel() {
  if (kernel_ != nullptr) place_.api.zeKernelDestroy(kernel_);
  if (module_ != nullptr) place_.api.zeModuleDestroy(module_);
}

void LevelZeroKernel::load() {
  constexpr const char* kLoading = "loading the kernel";
  const LevelZeroDriver& api = place_.api;
  auto module = described<ze_module_desc_t>(ZE_STRUCTURE_TYPE_MODULE_DESC);
  module.format = ZE_MODULE_FORMAT_IL_SPIRV;
  module.inputSize = sizeof kSpirv;
  module.pInputModule = reinterpret_cast<const std::uint8_t*>(kSpirv);
  module.pBuildFlags = "-ze-opt-greater-than-4GB-buffer-required";  // Offsets have 64 bits.
  ze_module_handle_t built = nullptr;
  check(api.zeModuleCreate(place_.context, place_.device, &module, &built, nullptr), kLoading);
  module_ = built;
  auto entry = described<ze_kernel_desc_t>(ZE_STRUCTURE_TYPE_KERNEL_DESC);
  entry.pKernelName = kernel::kName;
  check(api.zeKernelCreate(module_, &entry, &kernel_), kLoading);
  check(api.zeKernelSetGroupSize(kernel_, kernel::kThreadsPerGroup, 1, 1), kLoading);
  // A buffer in virtual memory reaches beyond the mapping that its argument points into.
  check(api.zeKernelSetIndirectAccess(kernel_, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE), kLoading);
}

void LevelZeroKernel::launch(Queue& queue, const kernel::Launch& launch) const {
  const std::lock_guard lock(arguments_);
  std::uint32_t index = 0;
  const auto pass = [&](const auto& value) {
    check(place_.api.zeKernelSetArgumentValue(kernel_, index++, sizeof value, &value),
          "launching the kernel");
  };
  pass(launch.at);
  pass(launch.packed);
  pass(launch.table.null() ? launch.packed : launch.table);  // Not every driver takes a null one.
  pass(launch.work);
  static_cast<LevelZeroQueue&>(queue).launch(kernel_, launch.groups());
}

}  // namespace gpuio
