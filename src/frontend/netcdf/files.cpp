#include "frontend/netcdf/files.hpp"

#include <algorithm>

#include "api/core.h"
#include "frontend/common/open_files.hpp"
#include "frontend/netcdf/variable.hpp"

// netcdf_par.h has these, but a serial netCDF does not install it.
GPUIO_EXPORT int nc_create_par(const char* path, int mode, MPI_Comm comm, MPI_Info info, int* ncid);
GPUIO_EXPORT int nc_open_par(const char* path, int mode, MPI_Comm comm, MPI_Info info, int* ncid);

namespace gpuio::netcdf {
namespace {

using Files = wrapper::OpenFiles<ParallelFile>;

// The lower bits number the file's groups.
int file_of(int ncid) { return ncid >> 16; }

// A classic file is left to PnetCDF's wrapper.
int open(decltype(&nc_open_par) real, const char* path, int mode, MPI_Comm comm, MPI_Info info,
         int* ncid) {
  const unsigned earlier = gpuio_core_opens();
  const int status = real(path, mode, comm, info, ncid);
  int format = 0;
  if (status == NC_NOERR) GPUIO_REAL(nc_inq_format_extended)(*ncid, &format, nullptr);
  if (format != NC_FORMATX_NC_HDF5) return status;
  return wrapper::status_of(kLibrary, [&] {
    Files::remember(file_of(*ncid), std::make_unique<ParallelFile>(
                                        wrapper::LibraryFile(comm, earlier, path, info)));
    return status;
  });
}

int close(decltype(&nc_close) real, int ncid) {
  const auto file = Files::forget(file_of(ncid));
  return real(ncid);
}

// After a call that has succeeded.
template <class Note>
int noted(int status, int ncid, Note note) {
  ParallelFile* file = status == NC_NOERR ? ParallelFile::find(ncid) : nullptr;
  if (file == nullptr) return status;
  return wrapper::status_of(kLibrary, [&] {
    note(*file);
    return status;
  });
}

}  // namespace

ParallelFile* ParallelFile::find(int ncid) { return Files::find(file_of(ncid)); }

bool ParallelFile::was_read_alone(int ncid, int varid) const {
  const auto found = variables_.find({ncid, varid});
  return found != variables_.end() && found->second.read_alone;
}

bool ParallelFile::is_collective(int ncid, int varid) const {
  const auto found = variables_.find({ncid, varid});
  return found != variables_.end() &&
         (found->second.collective || (found->second.is_new && count_filters(ncid, varid) > 0));
}

bool ParallelFile::any_collective() const {
  return std::any_of(variables_.begin(), variables_.end(), [&](const auto& variable) {
    return is_collective(variable.first.first, variable.first.second);
  });
}

}  // namespace gpuio::netcdf

namespace frontend = gpuio::netcdf;
using frontend::kLandmark;

int nc_create_par(const char* path, int mode, MPI_Comm comm, MPI_Info info, int* ncid) {
  return frontend::open(GPUIO_REAL(nc_create_par), path, mode, comm, info, ncid);
}

int nc_open_par(const char* path, int mode, MPI_Comm comm, MPI_Info info, int* ncid) {
  return frontend::open(GPUIO_REAL(nc_open_par), path, mode, comm, info, ncid);
}

// A netCDF that is linked with -Bsymbolic-functions would not call the two above.
GPUIO_EXPORT int nc_create_par_fortran(const char* path, int mode, int comm, int info, int* ncid) {
  return nc_create_par(path, mode, MPI_Comm_f2c(comm), MPI_Info_f2c(info), ncid);
}

GPUIO_EXPORT int nc_open_par_fortran(const char* path, int mode, int comm, int info, int* ncid) {
  return nc_open_par(path, mode, MPI_Comm_f2c(comm), MPI_Info_f2c(info), ncid);
}

GPUIO_EXPORT int nc_close(int ncid) { return frontend::close(GPUIO_REAL(nc_close), ncid); }

GPUIO_EXPORT int nc_abort(int ncid) { return frontend::close(GPUIO_REAL(nc_abort), ncid); }

GPUIO_EXPORT int nc_def_var(int ncid, const char* name, nc_type type, int rank,
                            const int* dimensions, int* varid) {
  int unasked = 0;
  if (varid == nullptr) varid = &unasked;
  return frontend::noted(GPUIO_REAL(nc_def_var)(ncid, name, type, rank, dimensions, varid), ncid,
                         [&](frontend::ParallelFile& file) { file.note_defined(ncid, *varid); });
}

GPUIO_EXPORT int nc_var_par_access(int ncid, int varid, int access) {
  return frontend::noted(
      GPUIO_REAL(nc_var_par_access)(ncid, varid, access), ncid,
      [&](frontend::ParallelFile& file) { file.note_access(ncid, varid, access != 0); });
}
