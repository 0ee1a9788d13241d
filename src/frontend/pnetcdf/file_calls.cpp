// The calls that begin and end the life of a file, or end that of a request.
#include <utility>

#include "api/core.h"
#include "frontend/pnetcdf/files.hpp"

namespace gpuio::pnetcdf {
namespace {

int open(decltype(&ncmpi_open) real, MPI_Comm comm, const char* path, int mode, MPI_Info info,
         int* ncid) {
  const unsigned earlier = gpuio_core_opens();
  const int status = real(comm, path, mode, info, ncid);
  if (comm == MPI_COMM_NULL) return status;
  return wrapper::status_of(kLibrary, [&] {
    // On every rank, since the real call may have failed on some only.
    wrapper::LibraryFile site(comm, earlier, path, info);
    if (status == NC_NOERR || status == NC_EMULTIDEFINE_CMODE || status == NC_EMULTIDEFINE_OMODE ||
        status == NC_ENULLPAD) {
      Files::remember(*ncid, std::make_unique<File>(File{std::move(site), {}}));
    }
    return status;
  });
}

int close(decltype(&ncmpi_close) real, int ncid) {
  // PnetCDF uses the pending requests' memory as it cancels them.
  const auto file = Files::forget(ncid);
  return real(ncid);
}

// After these calls PnetCDF may reach the data by POSIX calls, or through another MPI file.
int drain_before(decltype(&ncmpi_redef) real, int ncid) {
  const File* file = Files::find(ncid);
  if (file == nullptr) return real(ncid);
  return wrapper::status_of(kLibrary, [&] {
    std::optional<Failure> failure;
    wrapper::attempt(failure, [&] { file->site.drain(NC_EWRITE); });
    const int status = real(ncid);
    if (failure) throw Failure(*failure);
    return status;
  });
}

int end(decltype(&ncmpi_wait) real, Ending ending, int ncid, int count, int* requests,
        int* statuses) {
  return wrapper::status_of(kLibrary, [&] {
    std::optional<Failure> failure;
    int status = NC_NOERR;
    File* file = Files::find(ncid);
    if (file == nullptr) return real(ncid, count, requests, statuses);
    wrapper::attempt(failure, [&] {
      const auto raw = file->may_defer(ending == Ending::wait_all);
      file->posted.end(file->site, ending, {ncid, count, requests, statuses},
                       [&] { return status = real(ncid, count, requests, statuses); });
    });
    // In the wrong mode PnetCDF refuses at once, even if one rank makes the call alone.
    if (ending == Ending::wait_all && status != NC_EINDEP && status != NC_EINDEFINE) {
      file->site.agree({}, failure ? failure : failure_of_storage(status));
    }
    if (failure) throw Failure(*failure);
    return status;
  });
}

}  // namespace
}  // namespace gpuio::pnetcdf

namespace frontend = gpuio::pnetcdf;
using frontend::kLandmark;

GPUIO_EXPORT int ncmpi_create(MPI_Comm comm, const char* path, int mode, MPI_Info info, int* ncid) {
  return frontend::open(GPUIO_REAL(ncmpi_create), comm, path, mode, info, ncid);
}

GPUIO_EXPORT int ncmpi_open(MPI_Comm comm, const char* path, int mode, MPI_Info info, int* ncid) {
  return frontend::open(GPUIO_REAL(ncmpi_open), comm, path, mode, info, ncid);
}

GPUIO_EXPORT int ncmpi_close(int ncid) { return frontend::close(GPUIO_REAL(ncmpi_close), ncid); }

GPUIO_EXPORT int ncmpi_abort(int ncid) { return frontend::close(GPUIO_REAL(ncmpi_abort), ncid); }

GPUIO_EXPORT int ncmpi_redef(int ncid) {
  return frontend::drain_before(GPUIO_REAL(ncmpi_redef), ncid);
}

GPUIO_EXPORT int ncmpi_begin_indep_data(int ncid) {
  return frontend::drain_before(GPUIO_REAL(ncmpi_begin_indep_data), ncid);
}

GPUIO_EXPORT int ncmpi_wait(int ncid, int count, int requests[], int statuses[]) {
  return frontend::end(GPUIO_REAL(ncmpi_wait), frontend::Ending::wait, ncid, count, requests,
                       statuses);
}

GPUIO_EXPORT int ncmpi_wait_all(int ncid, int count, int requests[], int statuses[]) {
  return frontend::end(GPUIO_REAL(ncmpi_wait_all), frontend::Ending::wait_all, ncid, count,
                       requests, statuses);
}

GPUIO_EXPORT int ncmpi_cancel(int ncid, int count, int* requests, int* statuses) {
  return frontend::end(GPUIO_REAL(ncmpi_cancel), frontend::Ending::cancel, ncid, count, requests,
                       statuses);
}
