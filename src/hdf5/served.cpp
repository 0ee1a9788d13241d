// Watches libgpuio.so hand files to the core. Any other file is staged, as are those of the ROMIO
// driver, which calls the core by its handle.
#include "hdf5/served.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/core.h"
#include "support/immortal.hpp"

namespace gpuio::hdf5 {
namespace {

struct Served {
  std::mutex mutex;
  std::map<const gpuio_file*, MPI_File> handles;
};

}  // namespace

bool is_served(MPI_File file) {
  auto& served = immortal<Served>();
  const std::lock_guard lock(served.mutex);
  return std::any_of(served.handles.begin(), served.handles.end(),
                     [&](const auto& entry) { return entry.second == file; });
}

}  // namespace gpuio::hdf5

using gpuio::immortal;
using gpuio::hdf5::Served;

gpuio_result gpuio_core_open(const gpuio_file_ops* ops, void* handle, MPI_Comm comm,
                             const char* name, int mode, MPI_Info info, gpuio_file** file) {
  static const auto next = reinterpret_cast<decltype(&gpuio_core_open)>(dlsym(RTLD_NEXT, __func__));
  const gpuio_result result = next(ops, handle, comm, name, mode, info, file);
  if (result.error != MPI_SUCCESS || *file == nullptr) return result;
  auto& served = immortal<Served>();
  const std::lock_guard lock(served.mutex);
  served.handles[*file] = *static_cast<MPI_File*>(handle);
  return result;
}

void gpuio_core_close(gpuio_file* file) {
  static const auto next =
      reinterpret_cast<decltype(&gpuio_core_close)>(dlsym(RTLD_NEXT, __func__));
  {
    auto& served = immortal<Served>();
    const std::lock_guard lock(served.mutex);
    served.handles.erase(file);
  }
  next(file);
}
