// The 28 data-access calls, their large-count forms, and the ends of the split collectives.
#include "mpi/mirror/interpose.h"
#include "mpi/mirror/pending.h"

namespace mirror {
namespace {

// `then` gets the mirror, if there is one, and the call's error code.
template <class Next, class Then>
int start(Direction direction, const Items& host, Next next, Then then) {
  if (!Mirror::suits(host)) return next(host);
  auto mirror = std::make_unique<Mirror>(direction, host);
  const int error = next(mirror->items());
  then(std::move(mirror), error);
  return error;
}

auto blocking(MPI_File, MPI_Status*) {
  return [](std::unique_ptr<Mirror> mirror, int) { mirror->finish(); };
}

auto nonblocking(MPI_File, MPI_Request* request) {
  return [=](std::unique_ptr<Mirror> mirror, int error) {
    if (error == MPI_SUCCESS) Pending<MPI_Request>::put(*request, std::move(mirror));
  };
}

auto begin(MPI_File file) {
  return [=](std::unique_ptr<Mirror> mirror, int error) {
    if (error == MPI_SUCCESS) Pending<MPI_File>::put(file, std::move(mirror));
  };
}

template <class Next, class Buffer>
int end(Next next, MPI_File file, Buffer buffer, MPI_Status* status) {
  const auto mirror = Pending<MPI_File>::take(file);
  const int error = next(file, mirror ? mirror->items().buffer : buffer, status);
  if (mirror) mirror->finish();
  return error;
}

}  // namespace
}  // namespace mirror

// A GPU program has its driver running before it sets a view, on ranks with no data too.
MIRROR_DEFINE(File_open, (MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file),
              (comm, name, mode, info, file), mirror::start_gpu(),
              next(comm, name, mode, info, file))

// How a position and a manner of completion each add to a call's parameters and arguments.
#define PARAMETER_OFFSET MPI_Offset offset,
#define PARAMETER_POINTER
#define ARGUMENT_OFFSET offset,
#define ARGUMENT_POINTER
#define PARAMETER_blocking , MPI_Status* out
#define PARAMETER_nonblocking , MPI_Request* out
#define PARAMETER_begin
#define ARGUMENT_blocking , out
#define ARGUMENT_nonblocking , out
#define ARGUMENT_begin

#define CALL_OF(name, direction, Buffer, Count, position, manner)                                 \
  MIRROR_DEFINE(File_##name,                                                                      \
                (MPI_File file, PARAMETER_##position Buffer buffer, Count count,                  \
                 MPI_Datatype type PARAMETER_##manner),                                           \
                (file, ARGUMENT_##position buffer, count, type ARGUMENT_##manner),                \
                mirror::start(                                                                    \
                    mirror::Direction::direction, {const_cast<void*>(buffer), count, type},       \
                    [&](const mirror::Items& items) {                                             \
                      return next(file, ARGUMENT_##position items.buffer,                         \
                                  static_cast<Count>(items.count), items.type ARGUMENT_##manner); \
                    },                                                                            \
                    mirror::manner(file ARGUMENT_##manner)))

#if MPI_VERSION >= 4
#define CALL(name, direction, Buffer, ...)           \
  CALL_OF(name, direction, Buffer, int, __VA_ARGS__) \
  CALL_OF(name##_c, direction, Buffer, MPI_Count, __VA_ARGS__)
#else
#define CALL(name, direction, Buffer, ...) CALL_OF(name, direction, Buffer, int, __VA_ARGS__)
#endif

#define WRITE_AND_READ(prefix, suffix, ...)                     \
  CALL(prefix##write##suffix, kWrite, const void*, __VA_ARGS__) \
  CALL(prefix##read##suffix, kRead, void*, __VA_ARGS__)

#define END(name, Buffer)                                                               \
  MIRROR_DEFINE(File_##name##_end, (MPI_File file, Buffer buffer, MPI_Status * status), \
                (file, buffer, status), mirror::end(next, file, buffer, status))

#define BLOCKING_OR_NOT(suffix, position)      \
  WRITE_AND_READ(, suffix, position, blocking) \
  WRITE_AND_READ(i, suffix, position, nonblocking)

#define SPLIT(suffix, position)                     \
  WRITE_AND_READ(, suffix##_begin, position, begin) \
  END(write##suffix, const void*)                   \
  END(read##suffix, void*)

BLOCKING_OR_NOT(_at, OFFSET)
BLOCKING_OR_NOT(, POINTER)
BLOCKING_OR_NOT(_shared, POINTER)
BLOCKING_OR_NOT(_at_all, OFFSET)
BLOCKING_OR_NOT(_all, POINTER)
WRITE_AND_READ(, _ordered, POINTER, blocking)
SPLIT(_at_all, OFFSET)
SPLIT(_all, POINTER)
SPLIT(_ordered, POINTER)
