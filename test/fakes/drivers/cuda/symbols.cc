// cuGetProcAddress, over this library's own exports.
#include "cuda/symbols.h"

#include <dlfcn.h>

#include <string>
#include <string_view>

#undef cuGetProcAddress

namespace softgpu::cuda {
namespace {

struct Version {
  std::string_view symbol;
  int since;
};

// Oldest first. Any other function has had one version, or a _v2, since before CUDA 11.
constexpr Version kVersions[] = {
    {"cuCtxCreate_v2", 3020},           {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},          {"cuCtxGetDevice", 2000},
    {"cuCtxGetDevice_v2", 13000},       {"cuCtxGetId", 12000},
    {"cuCtxRecordEvent", 12050},        {"cuCtxSynchronize", 2000},
    {"cuCtxSynchronize_v2", 13000},     {"cuEventElapsedTime", 2000},
    {"cuEventElapsedTime_v2", 12080},   {"cuGetProcAddress", 11030},
    {"cuGetProcAddress_v2", 12000},     {"cuMemAllocAsync", 11020},
    {"cuMemAllocFromPoolAsync", 11020}, {"cuMemFreeAsync", 11020},
    {"cuMemcpyBatchAsync", 12080},      {"cuMemcpyBatchAsync_v2", 13000},
};

void* exported(const std::string& symbol) {
  Dl_info self{};
  if (dladdr(kVersions, &self) == 0) return nullptr;
  void* library = dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* address = dlsym(library, symbol.c_str());
  dlclose(library);
  return address;
}

}  // namespace

Symbol find_symbol(const char* name, int version, uint64_t flags) {
  require_value(name != nullptr && version <= driver_version(), "a version above the driver's");
  std::string symbol = name;
  if (symbol.rfind("cu", 0) != 0 || symbol.find('_') != std::string::npos) return {};

  // The dynamic loader has a lock of its own, under which constructors may call the driver.
  const Unlock unlock(engine().mutex);
  bool listed = false;
  bool reached = false;
  for (const Version& each : kVersions) {
    if (!is_version_of(each.symbol, name)) continue;
    listed = true;
    if (each.since > version) break;
    reached = true;
    symbol = each.symbol;
  }
  if (listed && !reached) return {nullptr, true};
  if (!listed && exported(symbol + "_v2") != nullptr) symbol += "_v2";
  if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    for (const char* suffix : {"_ptsz", "_ptds"}) {
      if (void* address = exported(symbol + suffix)) return {address};
    }
  }
  return {exported(symbol)};
}

SOFTGPU_EXPORT CUresult cuGetProcAddress(const char* name, void** function, int version,
                                         cuuint64_t flags) {
  return static_cast<CUresult>(driver_call(__func__, CallType::kHostOnly, [&] {
    output(function) = find_symbol(name, version, flags).address;
  }));
}

}  // namespace softgpu::cuda
