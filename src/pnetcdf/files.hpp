// What the door keeps for each open file.
#pragma once

#include <map>
#include <memory>

#include "pnetcdf/whole.hpp"

namespace gpuio::pnetcdf {

// PnetCDF lets one thread at a time use a file, so only the table of files is locked.
struct File {
  // Collective.
  explicit File(MPI_Comm opened_on);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // The largest of the ranks' values.
  MPI_Offset agree(MPI_Offset rounds) const;

  MPI_Comm comm = MPI_COMM_NULL;  // Null for one rank.
  std::map<int, Staged> pending;  // By request.
};

void remember(int ncid, std::unique_ptr<File> file);
File* find_file(int ncid);
std::unique_ptr<File> forget(int ncid);

}  // namespace gpuio::pnetcdf
