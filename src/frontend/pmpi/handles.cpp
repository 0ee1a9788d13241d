#include "frontend/pmpi/handles.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "frontend/pmpi/mpi_ops.hpp"
#include "support/immortal.hpp"

namespace gpuio::pmpi {
namespace {

struct Handles {
  std::mutex mutex;
  std::unordered_map<MPI_File, std::unique_ptr<Handle>> open;
};

// Counts opens and closes, so that a thread can tell whether its last lookup still holds.
std::atomic<unsigned long long> changes{1};

}  // namespace

int Handle::conclude(gpuio_result result) const {
  if (result.error != MPI_SUCCESS && result.reported == 0)
    PMPI_File_call_errhandler(file, result.error);
  return result.error;
}

int add_handle(MPI_File file, MPI_Comm comm, const char* name, int mode, MPI_Info info) {
  // The entry is made first, so that nothing can fail here once the ranks have agreed.
  auto& handles = immortal<Handles>();
  std::unique_lock lock(handles.mutex);
  std::unique_ptr<Handle> handle;
  try {
    handles.open.try_emplace(file);
    handle = std::make_unique<Handle>();
    handle->file = file;
  } catch (const std::bad_alloc&) {
    // The core tells the other ranks.
  }
  lock.unlock();
  gpuio_file* core = nullptr;
  const gpuio_result result =
      gpuio_core_open(&kMpiOps, handle ? &handle->file : nullptr, comm, name, mode, info, &core);
  int level = MPI_THREAD_MULTIPLE;
  int initialized = 0;
  PMPI_Initialized(&initialized);
  if (initialized != 0) PMPI_Query_thread(&level);

  lock.lock();
  if (!handle || core == nullptr) {
    handles.open.erase(file);
    return result.error;
  }
  handle->core = core;
  handle->threaded = level == MPI_THREAD_MULTIPLE;
  handles.open.at(file) = std::move(handle);
  ++changes;
  return MPI_SUCCESS;
}

int remove_handle(MPI_File file) {
  const Handle* handle = find_handle(file);
  if (handle == nullptr) return MPI_SUCCESS;
  const gpuio_result result = gpuio_core_close(handle->core);
  auto& handles = immortal<Handles>();
  std::unique_lock lock(handles.mutex);
  const auto removed = handles.open.extract(file);
  ++changes;
  lock.unlock();
  return removed.mapped()->conclude(result);
}

Handle* find_handle(MPI_File file) {
  struct Lookup {
    unsigned long long changes;
    MPI_File file;
    Handle* handle;
  };
  thread_local Lookup last{};
  if (last.changes == changes && last.file == file) return last.handle;
  auto& handles = immortal<Handles>();
  const std::lock_guard lock(handles.mutex);
  const auto found = handles.open.find(file);
  last = {changes, file, found == handles.open.end() ? nullptr : found->second.get()};
  return last.handle;
}

}  // namespace gpuio::pmpi
