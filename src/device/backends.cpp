// Finds the drivers that the application has loaded. gpuio never loads or starts one itself.
#include <array>
#include <atomic>
#include <mutex>

#include "config.h"
#include "device/device.hpp"
#include "support/immortal.hpp"
#include "support/shared_library.hpp"

namespace gpuio {

std::unique_ptr<Vendor> open_cuda();
std::unique_ptr<Vendor> open_level_zero();
std::unique_ptr<Vendor> open_hip();
std::unique_ptr<Vendor> open_hsa();

const std::vector<Backend>& backends() {
  static const auto* const table = new std::vector<Backend>{
#ifdef GPUIO_HAVE_CUDA
      {"CUDA", open_cuda},
#endif
#ifdef GPUIO_HAVE_ZE
      {"Level Zero", open_level_zero},
#endif
#ifdef GPUIO_HAVE_HIP
      {"HIP", open_hip},
      {"HSA", open_hsa},  // HIP's memory is HSA's too, so HIP is asked first.
#endif
  };
  return *table;
}

namespace {

class Loaded {
 public:
  // An application may load a driver at any time, so "none" is never final.
  void refresh() {
    const auto loads = library_loads();
    if (loads == loads_seen_) return;
    const std::lock_guard lock(mutex_);
    for (std::size_t i = 0; i < backends().size(); ++i) {
      if (vendors_.at(i) != nullptr) continue;
      try {
        vendors_.at(i) = backends()[i].open().release();
      } catch (const Error& error) {
        warn_once(std::string(backends()[i].name) +
                  " buffers will not be recognised: " + error.what());
      }
    }
    loads_seen_ = loads;
  }

  // Calls `visit` for each vendor until it returns true.
  template <class Visit>
  bool any(Visit visit) const {
    for (Vendor* vendor : vendors_) {
      if (vendor != nullptr && visit(*vendor)) return true;
    }
    return false;
  }

 private:
  std::mutex mutex_;
  std::atomic<unsigned long long> loads_seen_{0};
  std::array<std::atomic<Vendor*>, 4> vendors_{};
};

}  // namespace

bool any_driver_loaded() {
  auto& loaded = immortal<Loaded>();
  loaded.refresh();
  return loaded.any([](Vendor&) { return true; });
}

std::optional<Allocation> locate(Address address) {
  std::optional<Allocation> found;
  immortal<Loaded>().any(
      [&](Vendor& vendor) { return (found = vendor.locate(address)).has_value(); });
  return found;
}

bool may_be_on_device(Address address) {
  return immortal<Loaded>().any([&](Vendor& vendor) { return vendor.may_own(address); });
}

std::unique_ptr<Fence> fence_on(std::string_view api, void* handle) {
  std::unique_ptr<Fence> fence;
  any_driver_loaded();
  immortal<Loaded>().any(
      [&](Vendor& vendor) { return (fence = vendor.fence_on(api, handle)) != nullptr; });
  return fence;
}

bool any_driver_takes_contexts() {
  return any_driver_loaded() &&
         immortal<Loaded>().any([](const Vendor& vendor) { return vendor.takes_contexts(); });
}

bool use_context(void* context, bool use) {
  if (!any_driver_takes_contexts()) return false;
  immortal<Loaded>().any([&](Vendor& vendor) {
    vendor.use_context(context, use);
    return false;
  });
  return true;
}

void release_devices() {
  immortal<Loaded>().any([](Vendor& vendor) {
    vendor.release_queues();
    return false;
  });
}

}  // namespace gpuio
