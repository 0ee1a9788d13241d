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
    gpuio_reason reason{};
    const int error = gpuio_core_library_file_drain(file->site.handle(), &reason);
    const int status = real(ncid);
    wrapper::check(error, NC_EWRITE, reason);
    return status;
  });
}

int pending_requests(int ncid) {
  int count = 0;
  GPUIO_REAL(ncmpi_inq_nreqs)(ncid, &count);
  return count;
}

enum class Ending { wait, wait_all, cancel };

// Neither the status nor the identifiers tell which requests have ended. A wait may succeed and do
// nothing, if another rank's was refused, and may end them all, if its list is as long as the
// queue.
int end_requests(decltype(&ncmpi_wait) real, Ending ending, int ncid, int count, int* requests,
                 int* statuses, std::optional<Failure>& failure) {
  File* file = Files::find(ncid);
  if (file == nullptr || file->pending.empty()) return real(ncid, count, requests, statuses);
  std::vector<int> named;
  if (count > 0 && requests != nullptr) named.assign(requests, requests + count);
  const int before = pending_requests(ncid);
  const int outcome = real(ncid, count, requests, statuses);
  const int after = pending_requests(ncid);
  if (after != 0 && after == before) return outcome;

  const auto end = [&](Staged& staged) {
    if (ending == Ending::cancel || !staged.reads()) return NC_NOERR;
    if (!moved(outcome)) return outcome;
    std::optional<Failure> own;
    wrapper::attempt(own, [&] { staged.deliver(); });
    if (!failure) failure = own;
    return own ? own->status : NC_NOERR;
  };
  auto& pending = file->pending;
  for (size_t i = 0; requests != nullptr && i < named.size(); ++i) {
    const auto found = pending.find(named[i]);
    if (found == pending.end() || requests[i] != NC_REQ_NULL) continue;
    const int delivery = end(found->second);
    if (statuses != nullptr) statuses[i] = worse(statuses[i], delivery);
    pending.erase(found);
  }
  if (after != 0 && count >= 0) return outcome;
  for (auto one = pending.begin(); one != pending.end();) {
    if (after == 0 || count == (one->second.reads() ? NC_GET_REQ_ALL : NC_PUT_REQ_ALL)) {
      end(one->second);
      one = pending.erase(one);
    } else {
      ++one;
    }
  }
  return outcome;
}

int end(decltype(&ncmpi_wait) real, Ending ending, int ncid, int count, int* requests,
        int* statuses) {
  return wrapper::status_of(kLibrary, [&] {
    std::optional<Failure> failure;
    int status = NC_NOERR;
    const File* file = Files::find(ncid);
    if (file == nullptr) return real(ncid, count, requests, statuses);
    wrapper::attempt(failure, [&] {
      const auto raw = file->may_defer(ending == Ending::wait_all);
      status = end_requests(real, ending, ncid, count, requests, statuses, failure);
    });
    // In the wrong mode PnetCDF refuses at once, even if one rank makes the call alone.
    if (ending == Ending::wait_all && status != NC_EINDEP && status != NC_EINDEFINE) {
      file->site.agree(0, failure ? failure : failure_of_storage(status));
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
