// The calls that move no data but change what the core must know.
#include <algorithm>
#include <array>
#include <cstdio>
#include <tuple>
#include <utility>

#include "api/datarep.h"
#include "frontend/pmpi/handles.hpp"
#include "frontend/pmpi/mpi_ops.hpp"
#include "frontend/pmpi/next.hpp"

namespace gpuio::pmpi {
namespace {

// Empty if there are none, or no memory to list them.
std::string text_of(MPI_Info info) try {
  std::string text;
  int keys = 0;
  if (info != MPI_INFO_NULL) PMPI_Info_get_nkeys(info, &keys);
  std::array<char, MPI_MAX_INFO_KEY + 1> key{};
  std::array<char, MPI_MAX_INFO_VAL + 1> value{};
  for (int i = 0, found = 0; i < keys; ++i) {
    PMPI_Info_get_nthkey(info, i, key.data());
    PMPI_Info_get(info, key.data(), MPI_MAX_INFO_VAL, value.data(), &found);
    text.append(key.data()).append(1, '\0').append(value.data()).append(1, '\0');
  }
  return text;
} catch (const std::bad_alloc&) {
  return {};
}

// A tool may pass a call back to us, on some ranks or on all.
class Nesting {
 public:
  explicit Nesting(bool& inside) : inside_(inside), outermost_(!std::exchange(inside, true)) {}
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { inside_ = !outermost_; }

  bool outermost() const { return outermost_; }

 private:
  bool& inside_;
  bool outermost_;
};

int open(decltype(&MPI_File_open) next, MPI_Comm comm, const char* name, int given_mode,
         MPI_Info given, MPI_File* file) {
  thread_local bool inside = false;
  const Nesting nesting(inside);
  gpuio_core_wait_for_name(name);
  int mode = given_mode;
  const PlainHints hints(given, nesting.outermost() ? comm : MPI_COMM_NULL, name, &mode);
  MPI_Info info = hints.in_place_of(given);
  // The ROMIO driver takes the file if the MPI has it. So do we, if a tool passes the call back.
  const unsigned opens = gpuio_core_opens();
  int code = next(comm, name, mode, info, file);
  if (code != MPI_SUCCESS) return code;
  if (gpuio_core_opens() == opens) code = add_handle(*file, comm, name, mode, info);
  if (Handle* handle = find_handle(*file)) handle->withheld_mode = given_mode & ~mode;
  if (code == MPI_SUCCESS) return code;
  GPUIO_NEXT(PMPI_File_close)(file);
  PMPI_File_call_errhandler(MPI_FILE_NULL, code);
  return code;
}

int get_amode(decltype(&MPI_File_get_amode) next, MPI_File file, int* mode) {
  const int code = next(file, mode);
  const Handle* handle = find_handle(file);
  if (code == MPI_SUCCESS && handle != nullptr) *mode |= handle->withheld_mode;
  return code;
}

int close(int (*next)(MPI_File*), MPI_File* file) {
  const int own = file == nullptr ? MPI_SUCCESS : remove_handle(*file);
  const Nesting nesting(in_mpis_close);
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

int set_info(decltype(&MPI_File_set_info) next, MPI_File file, MPI_Info given) {
  Handle* handle = find_handle(file);
  if (handle == nullptr) return next(file, given);
  handle->view_hints.clear();
  const PlainHints hints(given);
  MPI_Info info = hints.in_place_of(given);
  return changed(next(file, info), file, info);
}

int get_info(decltype(&MPI_File_get_info) next, MPI_File file, MPI_Info* info) {
  const int code = next(file, info);
  const Handle* handle = find_handle(file);
  if (code != MPI_SUCCESS || handle == nullptr) return code;
  return handle->conclude(gpuio_core_show_settings(handle->core, *info));
}

int set_view(decltype(&MPI_File_set_view) next, MPI_File file, MPI_Offset start, MPI_Datatype etype,
             MPI_Datatype filetype, const char* datarep, MPI_Info given) {
  thread_local bool inside = false;
  const Nesting nesting(inside);
  Handle* handle = find_handle(file);
  if (handle == nullptr || !nesting.outermost())
    return next(file, start, etype, filetype, datarep, given);
  std::string text = text_of(given);
  const bool repeated = !text.empty() && text == handle->view_hints;
  if (!repeated) handle->plain_view_hints.emplace(given);
  MPI_Info info = handle->plain_view_hints.value().in_place_of(given);
  gpuio_view view{start, etype, filetype, gpuio_datarep_named(datarep)};
  gpuio_core_set_view(handle->core, &view);
  // The core has taken one of its own representations on itself. Otherwise the MPI refuses the
  // name.
  if (view.representation != gpuio_datarep_named(datarep))
    datarep = gpuio_datarep_name(view.representation);
  const int code = next(file, view.displacement, view.etype, view.filetype, datarep, info);
  gpuio_core_view_ended(handle->core, code == MPI_SUCCESS ? 1 : 0);
  handle->view_hints = code == MPI_SUCCESS ? std::move(text) : std::string();
  return changed(code, file, repeated ? MPI_INFO_NULL : info);
}

int seek(decltype(&MPI_File_seek) next, MPI_File file, MPI_Offset offset, int whence) {
  const Handle* handle = find_handle(file);
  if (handle != nullptr && whence == MPI_SEEK_END) gpuio_core_drain(handle->core);
  const int code = next(file, offset, whence);
  const bool known = code == MPI_SUCCESS && whence == MPI_SEEK_SET;
  if (handle != nullptr) gpuio_core_moved_pointer(handle->core, known ? offset : -1);
  return code;
}

int get_view(decltype(&MPI_File_get_view) next, MPI_File file, MPI_Offset* start,
             MPI_Datatype* etype, MPI_Datatype* filetype, char* datarep) {
  thread_local bool inside = false;
  const Nesting nesting(inside);  // The answer must be changed only once.
  const int code = next(file, start, etype, filetype, datarep);
  const Handle* handle = find_handle(file);
  if (!nesting.outermost() || code != MPI_SUCCESS || handle == nullptr || datarep == nullptr)
    return code;
  gpuio_view view{*start, *etype, *filetype, gpuio_datarep_named(datarep)};
  const gpuio_result result = gpuio_core_get_view(handle->core, &view);
  std::tie(*start, *etype, *filetype) = std::tie(view.displacement, view.etype, view.filetype);
  if (view.representation != gpuio_datarep_named(datarep))
    std::snprintf(datarep, MPI_MAX_DATAREP_STRING, "%s", gpuio_datarep_name(view.representation));
  return handle->conclude(result);
}

template <class Extent>
int get_type_extent(int (*next)(MPI_File, MPI_Datatype, Extent*), MPI_File file, MPI_Datatype type,
                    Extent* extent) {
  const int code = next(file, type, extent);
  const Handle* handle = find_handle(file);
  if (code != MPI_SUCCESS || handle == nullptr) return code;
  MPI_Count in_file = *extent;
  const gpuio_result result = gpuio_core_type_extent(handle->core, type, &in_file);
  *extent = in_file;
  return handle->conclude(result);
}

int get_size(decltype(&MPI_File_get_size) next, MPI_File file, MPI_Offset* size) {
  const int code = next(file, size);
  const Handle* handle = find_handle(file);
  if (code == MPI_SUCCESS && handle != nullptr)
    *size = std::max(*size, gpuio_core_deferred_end(handle->core));
  return code;
}

// A collective call that must find no deferred write beyond `offset`.
template <class Call>
int after_drain(MPI_File file, MPI_Offset offset, const Call& next) {
  thread_local bool inside = false;
  const Nesting nesting(inside);
  const Handle* handle = nesting.outermost() ? find_handle(file) : nullptr;
  if (handle == nullptr) return next();
  const gpuio_result result = gpuio_core_drain_from(handle->core, offset);
  const int code = next();
  return code == MPI_SUCCESS ? handle->conclude(result) : code;
}

int set_size(decltype(&MPI_File_set_size) next, MPI_File file, MPI_Offset size) {
  thread_local bool inside = false;
  const Nesting nesting(inside);
  const int code = after_drain(file, size, [&] { return next(file, size); });
  const Handle* handle = nesting.outermost() ? find_handle(file) : nullptr;
  if (code != MPI_SUCCESS || handle == nullptr) return code;
  return handle->conclude(gpuio_core_resized(handle->core, size));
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
GPUIO_DEFINE(File_get_amode, (MPI_File file, int* mode), pmpi::get_amode(next, file, mode))
GPUIO_DEFINE(File_sync, (MPI_File file), pmpi::sync(next, file))
GPUIO_DEFINE(File_seek, (MPI_File file, MPI_Offset offset, int whence),
             pmpi::seek(next, file, offset, whence))
GPUIO_DEFINE(File_delete, (const char* name, MPI_Info info),
             (gpuio_core_wait_for_name(name), next(name, info)))
GPUIO_DEFINE(File_get_size, (MPI_File file, MPI_Offset* size), pmpi::get_size(next, file, size))
GPUIO_DEFINE(File_set_size, (MPI_File file, MPI_Offset size), pmpi::set_size(next, file, size))
GPUIO_DEFINE(File_preallocate, (MPI_File file, MPI_Offset size),
             pmpi::after_drain(file, 0, [&] { return next(file, size); }))
GPUIO_DEFINE(File_set_atomicity, (MPI_File file, int atomic),
             pmpi::after_drain(file, atomic != 0 ? 0 : -1, [&] { return next(file, atomic); }))
GPUIO_DEFINE(File_seek_shared, (MPI_File file, MPI_Offset offset, int whence),
             whence != MPI_SEEK_END ? next(file, offset, whence) : pmpi::after_drain(file, 0, [&] {
               return next(file, offset, whence);
             }))
GPUIO_DEFINE(File_set_info, (MPI_File file, MPI_Info info), pmpi::set_info(next, file, info))
GPUIO_DEFINE(File_get_info, (MPI_File file, MPI_Info* info), pmpi::get_info(next, file, info))
GPUIO_DEFINE(File_set_view,
             (MPI_File file, MPI_Offset start, MPI_Datatype etype, MPI_Datatype filetype,
              const char* datarep, MPI_Info info),
             pmpi::set_view(next, file, start, etype, filetype, datarep, info))
GPUIO_DEFINE(File_get_view,
             (MPI_File file, MPI_Offset* start, MPI_Datatype* etype, MPI_Datatype* filetype,
              char* datarep),
             pmpi::get_view(next, file, start, etype, filetype, datarep))
GPUIO_DEFINE(File_get_type_extent, (MPI_File file, MPI_Datatype type, MPI_Aint* extent),
             pmpi::get_type_extent(next, file, type, extent))
#if MPI_VERSION >= 4
GPUIO_DEFINE(File_get_type_extent_c, (MPI_File file, MPI_Datatype type, MPI_Count* extent),
             pmpi::get_type_extent(next, file, type, extent))
#endif
