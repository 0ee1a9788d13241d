#include "file/open_files.hpp"

#include <unordered_map>

#include "support/immortal.hpp"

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

void for_each_open_file(FunctionRef<void(File&)> visit) {
  auto& open = immortal<OpenFiles>();
  const std::lock_guard lock(open.mutex);
  for (const auto& [handle, file] : open.by_handle) visit(*file);
}

File* find_open_file(MPI_File handle) {
  auto& open = immortal<OpenFiles>();
  const std::lock_guard lock(open.mutex);
  const auto found = open.by_handle.find(handle);
  return found == open.by_handle.end() ? nullptr : found->second;
}

}  // namespace gpuio
