// The 28 data-access calls, their large-count forms, and the ends of the split collectives.
#include "frontend/pmpi/handles.hpp"
#include "frontend/pmpi/next.hpp"
#include "support/function_ref.hpp"

namespace gpuio::pmpi {
namespace {

using Next = FunctionRef<int()>;

// The file whose collective this thread is passing to the next definition. If that is a tool's,
// the call comes back under its PMPI_ name, and the ranks must not agree on it again.
thread_local MPI_File passing_on = nullptr;

class PassingOn {
 public:
  PassingOn(const Handle& handle, const gpuio_access& access)
      : outer_(passing_on),
        held_(handle.threaded && access.position == GPUIO_AT_POINTER && access.collective == 0
                  ? handle.core
                  : nullptr) {
    if (access.collective != 0) passing_on = handle.file;
    if (held_ != nullptr) gpuio_core_hold_pointer(held_, 1);
  }
  PassingOn(const PassingOn&) = delete;
  PassingOn& operator=(const PassingOn&) = delete;
  ~PassingOn() {
    if (held_ != nullptr) gpuio_core_hold_pointer(held_, 0);
    passing_on = outer_;
  }

 private:
  MPI_File outer_;
  gpuio_file* held_;
};

Handle* handle_for(MPI_File file, const gpuio_access& access) {
  return access.collective != 0 && passing_on == file ? nullptr : find_handle(file);
}

int pass_on(const Handle& handle, const gpuio_access& access, Next next) {
  const PassingOn scope(handle, access);
  return next();
}

int run(MPI_File file, const gpuio_access& access, MPI_Status* status, MPI_Request* request,
        Next next) {
  const Handle* handle = handle_for(file, access);
  if (handle == nullptr) return next();
  if (access.manner == GPUIO_NONBLOCKING && request == nullptr) {
    return handle->conclude({gpuio_core_error(MPI_ERR_ARG, "the request is a null pointer"), 0});
  }
  gpuio_result result{};
  if (gpuio_core_access(handle->core, &access, status, request, &result) != 0)
    return handle->conclude(result);
  return pass_on(*handle, access, next);
}

int blocking(MPI_File file, const gpuio_access& access, Next next, MPI_Status* status) {
  return run(file, access, status, nullptr, next);
}

int nonblocking(MPI_File file, gpuio_access access, Next next, MPI_Request* request) {
  access.manner = GPUIO_NONBLOCKING;
  return run(file, access, nullptr, request, next);
}

int begin(MPI_File file, gpuio_access access, Next next) {
  using State = Split::State;
  access.manner = GPUIO_SPLIT;
  Handle* handle = handle_for(file, access);
  if (handle == nullptr) return next();
  Split& split = handle->split;
  if (split.state == State::in_mpi || split.state == State::in_core) {
    return handle->conclude(
        {gpuio_core_error(MPI_ERR_IO, "a split collective is already active on this file"), 0});
  }
  gpuio_result result{};
  if (gpuio_core_access(handle->core, &access, &split.status, nullptr, &result) != 0) {
    split.state = result.error == MPI_SUCCESS ? State::in_core : State::failed;
    return handle->conclude(result);
  }
  const int code = pass_on(*handle, access, next);
  split.state = code == MPI_SUCCESS ? State::in_mpi : State::none;
  return code;
}

// After a begin that has failed, the end is optional and repeats the error.
int end(MPI_File file, MPI_Status* status, Next next) {
  using State = Split::State;
  Handle* handle = find_handle(file);
  const State state =
      handle == nullptr ? State::none : std::exchange(handle->split.state, State::none);
  if (state == State::none || state == State::in_mpi) return next();
  handle->conclude(gpuio_core_end_split(handle->core, &handle->split.status));
  if (status != MPI_STATUS_IGNORE && status != nullptr) *status = handle->split.status;
  return handle->split.status.MPI_ERROR;
}

constexpr int kAlone = 0;
constexpr int kCollective = 1;

}  // namespace
}  // namespace gpuio::pmpi

// NOLINTBEGIN(bugprone-macro-parentheses)
// How a position and a manner of completion each add to a call's parameters and arguments.
#define PARAMETER_OFFSET MPI_Offset offset,
#define PARAMETER_POINTER
#define PARAMETER_SHARED_POINTER
#define ARGUMENT_OFFSET offset,
#define ARGUMENT_POINTER
#define ARGUMENT_SHARED_POINTER
#define VALUE_OFFSET offset
#define VALUE_POINTER 0
#define VALUE_SHARED_POINTER 0
#define PARAMETER_blocking , MPI_Status* out
#define PARAMETER_nonblocking , MPI_Request* out
#define PARAMETER_begin
#define ARGUMENT_blocking , out
#define ARGUMENT_nonblocking , out
#define ARGUMENT_begin

#define CALL_OF(name, direction, Buffer, Count, position, who, manner)                           \
  GPUIO_DEFINE_DATA(File_##name,                                                                 \
                    (MPI_File file, PARAMETER_##position Buffer buffer, Count count,             \
                     MPI_Datatype type PARAMETER_##manner),                                      \
                    (file, ARGUMENT_##position buffer, count, type ARGUMENT_##manner),           \
                    gpuio::pmpi::manner(file,                                                    \
                                        {direction, GPUIO_AT_##position, gpuio::pmpi::who,       \
                                         GPUIO_BLOCKING, VALUE_##position, buffer, count, type}, \
                                        [&] {                                                    \
                                          return next(file, ARGUMENT_##position buffer, count,   \
                                                      type ARGUMENT_##manner);                   \
                                        } ARGUMENT_##manner))

#if MPI_VERSION >= 4
#define CALL(name, direction, Buffer, ...)           \
  CALL_OF(name, direction, Buffer, int, __VA_ARGS__) \
  CALL_OF(name##_c, direction, Buffer, MPI_Count, __VA_ARGS__)
#else
#define CALL(name, direction, Buffer, ...) CALL_OF(name, direction, Buffer, int, __VA_ARGS__)
#endif

#define WRITE_AND_READ(prefix, suffix, ...)                          \
  CALL(prefix##write##suffix, GPUIO_WRITE, const void*, __VA_ARGS__) \
  CALL(prefix##read##suffix, GPUIO_READ, void*, __VA_ARGS__)

#define END(name, Buffer)                                                              \
  GPUIO_DEFINE(File_##name##_end, (MPI_File file, Buffer buffer, MPI_Status * status), \
               gpuio::pmpi::end(file, status, [&] { return next(file, buffer, status); }))

#define SPLIT(suffix, position)                                  \
  WRITE_AND_READ(, suffix##_begin, position, kCollective, begin) \
  END(write##suffix, const void*)                                \
  END(read##suffix, void*)
// NOLINTEND(bugprone-macro-parentheses)

WRITE_AND_READ(, _at, OFFSET, kAlone, blocking)
WRITE_AND_READ(, , POINTER, kAlone, blocking)
WRITE_AND_READ(, _shared, SHARED_POINTER, kAlone, blocking)
WRITE_AND_READ(, _at_all, OFFSET, kCollective, blocking)
WRITE_AND_READ(, _all, POINTER, kCollective, blocking)
WRITE_AND_READ(, _ordered, SHARED_POINTER, kCollective, blocking)
WRITE_AND_READ(i, _at, OFFSET, kAlone, nonblocking)
WRITE_AND_READ(i, , POINTER, kAlone, nonblocking)
WRITE_AND_READ(i, _shared, SHARED_POINTER, kAlone, nonblocking)
WRITE_AND_READ(i, _at_all, OFFSET, kCollective, nonblocking)
WRITE_AND_READ(i, _all, POINTER, kCollective, nonblocking)
SPLIT(_at_all, OFFSET)
SPLIT(_all, POINTER)
SPLIT(_ordered, SHARED_POINTER)
