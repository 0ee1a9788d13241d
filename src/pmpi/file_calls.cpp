// The calls that move no data but change what the core must know.
#include <new>
#include <tuple>
#include <utility>

#include "pmpi/handles.hpp"
#include "pmpi/mpi_ops.hpp"
#include "pmpi/next.hpp"

namespace gpuio::pmpi {
namespace {

int open(decltype(&MPI_File_open) next, MPI_Comm comm, const char* name, int mode, MPI_Info info,
         MPI_File* file) {
  // The ROMIO driver takes the file if the MPI has it. So do we, if a tool passes the call back.
  const unsigned opens = gpuio_core_opens();
  int code = next(comm, name, mode, info, file);
  if (code != MPI_SUCCESS || gpuio_core_opens() != opens) return code;
  try {
    code = add_handle(*file, comm, name, mode, info);
  } catch (const std::bad_alloc&) {
    code = MPI_ERR_NO_MEM;
  }
  if (code == MPI_SUCCESS) return code;
  GPUIO_NEXT(PMPI_File_close)(file);
  PMPI_File_call_errhandler(MPI_FILE_NULL, code);
  return code;
}

int close(int (*next)(MPI_File*), MPI_File* file) {
  const int own = file == nullptr ? MPI_SUCCESS : remove_handle(*file);
  const int code = next(file);
  return code == MPI_SUCCESS ? own : code;
}

// A call that fails may still have changed the view.
int changed(int code, MPI_File file, MPI_Info info) {
  const Handle* handle = find_handle(file);
  if (handle == nullptr) return code;
  const gpuio_result result =
      gpuio_core_changed(handle->core, code == MPI_SUCCESS ? info : MPI_INFO_NULL);
  return code == MPI_SUCCESS ? handle->conclude(result) : code;
}

int set_view(decltype(&MPI_File_set_view) next, MPI_File file, MPI_Offset start, MPI_Datatype etype,
             MPI_Datatype filetype, const char* datarep, MPI_Info info) {
  gpuio_view view{start, etype, filetype, is_external32(datarep)};
  if (const Handle* handle = find_handle(file)) gpuio_core_set_view(handle->core, &view);
  return changed(next(file, view.displacement, view.etype, view.filetype, datarep, info), file,
                 info);
}

int get_view(decltype(&MPI_File_get_view) next, MPI_File file, MPI_Offset* start,
             MPI_Datatype* etype, MPI_Datatype* filetype, char* datarep) {
  // A tool may pass the call back to us, and the answer must be changed only once.
  thread_local bool nested = false;
  const bool outer = !std::exchange(nested, true);
  const int code = next(file, start, etype, filetype, datarep);
  if (outer) nested = false;
  const Handle* handle = find_handle(file);
  if (!outer || code != MPI_SUCCESS || handle == nullptr || datarep == nullptr) return code;
  gpuio_view view{*start, *etype, *filetype, is_external32(datarep)};
  const gpuio_result result = gpuio_core_get_view(handle->core, &view);
  std::tie(*start, *etype, *filetype) = std::tie(view.displacement, view.etype, view.filetype);
  return handle->conclude(result);
}

int sync(int (*next)(MPI_File), MPI_File file) {
  const Handle* handle = find_handle(file);
  if (handle == nullptr) return next(file);
  const gpuio_result result = gpuio_core_sync(handle->core);
  const int code = next(file);  // Collective, so it is called whatever has happened here.
  return code == MPI_SUCCESS ? handle->conclude(result) : code;
}

}  // namespace
}  // namespace gpuio::pmpi

namespace pmpi = gpuio::pmpi;

GPUIO_DEFINE(File_open, (MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file),
             pmpi::open(next, comm, name, mode, info, file))
GPUIO_DEFINE(File_close, (MPI_File * file), pmpi::close(next, file))
GPUIO_DEFINE(File_sync, (MPI_File file), pmpi::sync(next, file))
GPUIO_DEFINE(File_set_info, (MPI_File file, MPI_Info info),
             pmpi::changed(next(file, info), file, info))
GPUIO_DEFINE(File_set_view,
             (MPI_File file, MPI_Offset start, MPI_Datatype etype, MPI_Datatype filetype,
              const char* datarep, MPI_Info info),
             pmpi::set_view(next, file, start, etype, filetype, datarep, info))
GPUIO_DEFINE(File_get_view,
             (MPI_File file, MPI_Offset* start, MPI_Datatype* etype, MPI_Datatype* filetype,
              char* datarep),
             pmpi::get_view(next, file, start, etype, filetype, datarep))
GPUIO_DEFINE(Request_get_status, (MPI_Request request, int* done, MPI_Status* status),
             (gpuio_core_poll(request), next(request, done, status)))
