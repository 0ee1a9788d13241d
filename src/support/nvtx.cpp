#include "support/nvtx.hpp"

#include <cstdlib>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace gpuio::nvtx {
namespace {

nvtxDomainHandle_t domain() {
  static nvtxDomainHandle_t handle = nvtxDomainCreateA("gpuio");
  return handle;
}

}  // namespace

// This is how a profiler hands itself to NVTX.
bool profiler_attached() { return std::getenv("NVTX_INJECTION64_PATH") != nullptr; }

void push(const char* title) noexcept {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = sizeof range;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = title;
  nvtxDomainRangePushEx(domain(), &range);
}

void pop() noexcept { nvtxDomainRangePop(domain()); }

}  // namespace gpuio::nvtx
#else
namespace gpuio::nvtx {

bool profiler_attached() { return false; }
void push(const char* /*title*/) noexcept {}
void pop() noexcept {}

}  // namespace gpuio::nvtx
#endif
