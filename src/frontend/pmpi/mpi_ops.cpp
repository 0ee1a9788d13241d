#include "frontend/pmpi/mpi_ops.hpp"

#include <array>

#include "api/datarep.h"
#include "frontend/pmpi/next.hpp"

namespace gpuio::pmpi {
namespace {

MPI_File file_of(void* handle) { return *static_cast<MPI_File*>(handle); }

// MPICH's handle is ROMIO's file, which has begun with these two since its first release.
int descriptor([[maybe_unused]] void* handle) {
#ifdef ROMIO_VERSION
  constexpr int kCookie = 2487376;
  const int* start = reinterpret_cast<const int*>(file_of(handle));
  if (start[0] == kCookie) return start[1];
#endif
  return -1;
}

int get_view(void* handle, gpuio_view* view) {
  std::array<char, MPI_MAX_DATAREP_STRING + 1> name{};
  const int code = GPUIO_NEXT(PMPI_File_get_view)(file_of(handle), &view->displacement,
                                                  &view->etype, &view->filetype, name.data());
  view->representation = gpuio_datarep_named(name.data());
  return code;
}

int get_info(void* handle, MPI_Info* info) {
  return GPUIO_NEXT(PMPI_File_get_info)(file_of(handle), info);
}

int get(void* handle, gpuio_quantity quantity, MPI_Offset* value) {
  MPI_File file = file_of(handle);
  switch (quantity) {
    case GPUIO_SIZE:
      return GPUIO_NEXT(PMPI_File_get_size)(file, value);
    case GPUIO_POINTER:
      return PMPI_File_get_position(file, value);
    case GPUIO_SHARED_POINTER:
      return PMPI_File_get_position_shared(file, value);
    case GPUIO_ATOMICITY:
      break;
  }
  int atomic = 0;
  const int code = PMPI_File_get_atomicity(file, &atomic);
  *value = atomic;
  return code;
}

int get_byte_offset(void* handle, MPI_Offset offset, MPI_Offset* byte) {
  return PMPI_File_get_byte_offset(file_of(handle), offset, byte);
}

int seek(void* handle, MPI_Offset offset) {
  return GPUIO_NEXT(PMPI_File_seek)(file_of(handle), offset, MPI_SEEK_SET);
}

int seek_shared(void* handle, MPI_Offset offset) {
  return GPUIO_NEXT(PMPI_File_seek_shared)(file_of(handle), offset, MPI_SEEK_SET);
}

int aggregate_writes(void* handle, int always) {
  MPI_Info info = MPI_INFO_NULL;
  PMPI_Info_create(&info);
  PMPI_Info_set(info, "romio_cb_write", always != 0 ? "enable" : "automatic");
  const int code = GPUIO_NEXT(PMPI_File_set_info)(file_of(handle), info);
  PMPI_Info_free(&info);
  return code;
}

int report(void* handle, int error) { return PMPI_File_call_errhandler(file_of(handle), error); }

// The core's counts fit an int.
int transfer(void* handle, const gpuio_access* access, MPI_Status* status) {
  const auto call = [&](auto write, auto read, auto... offset) {
    MPI_File file = file_of(handle);
    void* buffer = const_cast<void*>(access->buffer);
    const auto count = static_cast<int>(access->count);
    return access->direction == GPUIO_WRITE
               ? write(file, offset..., buffer, count, access->type, status)
               : read(file, offset..., buffer, count, access->type, status);
  };
#define GPUIO_PAIR(suffix) \
  GPUIO_NEXT_FOR_DATA(PMPI_File_write##suffix), GPUIO_NEXT_FOR_DATA(PMPI_File_read##suffix)
  if (access->position == GPUIO_AT_SHARED_POINTER) return call(GPUIO_PAIR(_shared));
  return access->collective != 0 ? call(GPUIO_PAIR(_at_all), access->offset)
                                 : call(GPUIO_PAIR(_at), access->offset);
#undef GPUIO_PAIR
}

}  // namespace

const gpuio_file_ops kMpiOps{
    1,    file_of,     descriptor, get_view,         get_info, get,    get_byte_offset,
    seek, seek_shared, transfer,   aggregate_writes, report,   nullptr};

}  // namespace gpuio::pmpi
