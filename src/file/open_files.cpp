#include "file/open_files.hpp"

#include <unordered_map>

#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

struct OpenFiles {
  std::mutex mutex;
  std::unordered_map<MPI_File, File*> by_handle;
};

thread_local MPI_File last = MPI_FILE_NULL;

}  // namespace

void add_open_file(File& file) {
  auto& open = immortal<OpenFiles>();
  const std::lock_guard lock(open.mutex);
  open.by_handle[file.mpi().application_handle()] = &file;
  last = file.mpi().application_handle();
}

MPI_File last_opened() { return last; }

void remove_open_file(const File& file) {
  auto& open = immortal<OpenFiles>();
  const std::lock_guard lock(open.mutex);
  open.by_handle.erase(file.mpi().application_handle());
}

// Another thread may have to open a file before a peer does its part, so the list is not held.
void finish_open_files(bool only_deferred) {
  std::vector<Operation::Pointer> operations;
  auto& open = immortal<OpenFiles>();
  std::unique_lock lock(open.mutex);
  for (const auto& [handle, file] : open.by_handle) {
    file->backlog().hurry();
    const auto more =
        file->pending().unfinished(only_deferred ? Pending::kDeferred : Pending::kAll);
    must_allocate([&] { operations.insert(operations.end(), more.begin(), more.end()); });
  }
  lock.unlock();
  for (const Operation::Pointer& operation : operations) operation->wait_for_end();
}

File* find_open_file(MPI_File handle) {
  auto& open = immortal<OpenFiles>();
  const std::lock_guard lock(open.mutex);
  const auto found = open.by_handle.find(handle);
  return found == open.by_handle.end() ? nullptr : found->second;
}

}  // namespace gpuio
