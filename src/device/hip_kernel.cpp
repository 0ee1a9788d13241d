#include "device/hip_kernel.hpp"

#include "device/hip_queue.hpp"
#include "kernel/work.hpp"

namespace gpuio::hip {
namespace {

constexpr std::uint64_t kGfx90a[] = {
#include "kernel/move.gfx90a.inc"
};
constexpr std::uint64_t kGfx942[] = {
#include "kernel/move.gfx942.inc"
};
constexpr std::uint64_t kGfx950[] = {
#include "kernel/move.gfx950.inc"
};

const void* code_for(const std::string& chip) {
  if (chip == "gfx90a") return kGfx90a;
  if (chip == "gfx942") return kGfx942;
  if (chip == "gfx950") return kGfx950;
  throw Error(Cause::unsupported,
              "it is built for gfx90a, gfx942 and gfx950, and this GPU is " + chip);
}

}  // namespace

HipKernel::HipKernel(const Runtime& hip, int device, Life life) : hip_(hip), life_(life) {
  try {
    load(device);
  } catch (const Error& error) {
    defect([&] { return error.what(); });
  }
}

void HipKernel::load(int device) {
  // HIP gives the chip's name only in a structure whose layout depends on ROCm's version.
  const auto memory = hip_.hsa.gpu_allocation(address_of(life_.witness));
  if (!life_.known() || !memory || hip_.hipModuleLoadData == nullptr ||
      hip_.hipModuleGetFunction == nullptr || hip_.hipModuleLaunchKernel == nullptr) {
    throw Error(Cause::unsupported, "the runtime lacks the calls that load and launch it");
  }
  const void* code = code_for(hip_.hsa.chip_of(memory->gpu));
  hip_.on(device, [&] {
    constexpr const char* kLoading = "loading the kernel";
    hipModule_t module = nullptr;
    hip_.check(hip_.hipModuleLoadData(&module, code), kLoading);
    hip_.check(hip_.hipModuleGetFunction(&function_, module, kernel::kName), kLoading);
  });
}

Address HipKernel::reach(Address address) const {
  const auto attributes = hip_.attributes(address);
  return attributes ? address_of(attributes->device_pointer) : Address();
}

void HipKernel::launch(Queue& queue, const kernel::Launch& launch) const {
  kernel::Launch values = launch;
  std::array<void*, 4> arguments{&values.at, &values.packed, &values.table, &values.work};
  static_cast<HipQueue&>(queue).launch(function_, launch.groups(), kernel::kThreadsPerGroup,
                                       arguments.data());
}

}  // namespace gpuio::hip
