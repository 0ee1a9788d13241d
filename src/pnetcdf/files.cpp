#include "pnetcdf/files.hpp"

#include <mutex>
#include <utility>

#include "support/immortal.hpp"

namespace gpuio::pnetcdf {
namespace {

struct Table {
  std::mutex mutex;
  std::map<int, std::unique_ptr<File>> files;
};

}  // namespace

File::File(MPI_Comm opened_on) {
  int ranks = 1;
  if (opened_on != MPI_COMM_NULL) PMPI_Comm_size(opened_on, &ranks);
  if (ranks > 1) PMPI_Comm_dup(opened_on, &comm);
}

File::~File() {
  if (comm != MPI_COMM_NULL) PMPI_Comm_free(&comm);
}

MPI_Offset File::agree(MPI_Offset rounds) const {
  if (comm != MPI_COMM_NULL) PMPI_Allreduce(MPI_IN_PLACE, &rounds, 1, MPI_OFFSET, MPI_MAX, comm);
  return rounds;
}

void remember(int ncid, std::unique_ptr<File> file) {
  auto& table = immortal<Table>();
  const std::lock_guard lock(table.mutex);
  table.files[ncid] = std::move(file);
}

File* find_file(int ncid) {
  auto& table = immortal<Table>();
  const std::lock_guard lock(table.mutex);
  const auto found = table.files.find(ncid);
  return found != table.files.end() ? found->second.get() : nullptr;
}

std::unique_ptr<File> forget(int ncid) {
  auto& table = immortal<Table>();
  const std::lock_guard lock(table.mutex);
  auto node = table.files.extract(ncid);
  return node ? std::move(node.mapped()) : nullptr;
}

}  // namespace gpuio::pnetcdf
