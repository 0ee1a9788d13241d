/* What libgpuio-core exports to the frontends. Private to gpuio: it changes between releases. */
#ifndef GPUIO_CORE_CORE_H_
#define GPUIO_CORE_CORE_H_

#include <stddef.h>

#include "store/file_ops.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Grows with each change to this header or to file_ops.h: a site's MPICH has a copy of both. */
#define GPUIO_CORE_VERSION 4
int gpuio_core_version(void);

struct gpuio_file;

/* How a call has ended. The frontend runs the error handler unless it has been `reported`. */
struct gpuio_result {
  int error;
  int reported;
};

/* How many times this thread has called gpuio_core_open. If that grows while a frontend is in the
 * MPI's open, a frontend below it has taken the file. */
unsigned gpuio_core_opens(void);

/* The hints to give the MPI and the core in place of the application's. Unless the result is
 * `info`, the frontend frees it. Before an open this is collective; elsewhere `opening` is
 * MPI_COMM_NULL and there is no name or mode. If the core creates the file, it takes MPI_MODE_EXCL
 * out of the mode, which is then the one to give the MPI. */
MPI_Info gpuio_core_plain_hints(MPI_Comm opening, const char* name, int* mode, MPI_Info info);

/* Collective, once the MPI has opened the file. Leaves `file` null if gpuio is turned off for it.
 */
struct gpuio_result gpuio_core_open(const struct gpuio_file_ops* ops, void* handle, MPI_Comm comm,
                                    const char* name, int mode, MPI_Info info,
                                    struct gpuio_file** file);

/* Collective, before the MPI's own close and sync. Each waits for the file's nonblocking transfers,
 * and returns a failure of one that no wait has returned. */
struct gpuio_result gpuio_core_close(struct gpuio_file* file);
struct gpuio_result gpuio_core_sync(struct gpuio_file* file);

/* Before an open or a delete: waits while this node is still writing the closed file. */
void gpuio_core_wait_for_name(const char* name);

/* Before a name is made, changed or removed, as by renameat: waits for the files that this process
 * has closed in its folder. Returns 0, or the errno value that the call is to fail with. */
int gpuio_core_wait_for_folder(int at, const char* path, int removes);
/* Before MPI_Abort: waits for the closed files, for a bounded time. */
void gpuio_core_before_abort(void);
/* Before MPI_Finalize, in which MPICH turns its locks off before it runs any callback: ends all
 * work and the threads that do it. Returns an error code. */
int gpuio_core_before_finalize(void);

/* Collective, before a call that cuts the file at this offset, or with 0 may rewrite all of it. */
struct gpuio_result gpuio_core_drain_from(struct gpuio_file* file, MPI_Offset offset);
/* Collective, after a call that has given the file this size. */
struct gpuio_result gpuio_core_resized(struct gpuio_file* file, MPI_Offset size);
/* Before the MPI looks for the end of the file itself: waits for this rank's deferred writes. */
struct gpuio_result gpuio_core_drain(struct gpuio_file* file);
/* The file is at least this long once the deferred writes have reached it. */
MPI_Offset gpuio_core_deferred_end(struct gpuio_file* file);

/* For a library's wrapper: until the next call, this thread's writes from these bytes are raw data,
 * which may be deferred. Null and 0 end that. */
void gpuio_core_may_defer(const void* begin, size_t size);

/* Before the MPI's own set_view, which is to be given what this leaves in `view`. The core keeps
 * those types alive. */
void gpuio_core_set_view(struct gpuio_file* file, struct gpuio_view* view);
/* After it, whether it has succeeded or not. */
void gpuio_core_view_ended(struct gpuio_file* file, int accepted);

/* After a seek of the individual pointer. A negative position is one that the frontend does not
 * know.
 */
void gpuio_core_moved_pointer(struct gpuio_file* file, MPI_Offset position);

/* After the MPI's own get_view: turns its answer into the view that the application has set. */
struct gpuio_result gpuio_core_get_view(struct gpuio_file* file, struct gpuio_view* view);

/* After the MPI's own get_type_extent: corrects its answer to what is stored. */
struct gpuio_result gpuio_core_type_extent(struct gpuio_file* file, MPI_Datatype type,
                                           MPI_Count* extent);

/* After the view or the hints have been set. */
struct gpuio_result gpuio_core_changed(struct gpuio_file* file, MPI_Info info);

/* Adds the settings in force to `info`. */
struct gpuio_result gpuio_core_show_settings(struct gpuio_file* file, MPI_Info info);

/* Returns 0 if the frontend is to pass the call on as it is. Otherwise the core has run or started
 * it, and has filled `result`, and `request` or `status`. */
int gpuio_core_access(struct gpuio_file* file, const struct gpuio_access* access,
                      MPI_Status* status, MPI_Request* request, struct gpuio_result* result);

/* In the end of a split collective. `status` is what its begin has filled. */
struct gpuio_result gpuio_core_end_split(struct gpuio_file* file, MPI_Status* status);

/* Around a call that is passed on and uses the individual pointer, while other threads may too. */
void gpuio_core_hold_pointer(struct gpuio_file* file, int hold);

/* One of the MPI's tests or waits. */
struct gpuio_completion {
  int count;
  const MPI_Request* requests;
  int waits_for_all;
  MPI_Status* statuses;
  const int* filled; /* How many statuses it has given. Null for a call that has only one. */
};
/* Makes it through `next`. A failure of gpuio's goes to its file's error handler and the caller. */
int gpuio_core_complete(const struct gpuio_completion* call, int (*next)(const void*),
                        const void* state);
/* For a frontend inside the MPI, which is not to raise it again: the failure that this thread's
 * test or wait has just met, or MPI_SUCCESS. */
int gpuio_core_request_failure(int forget);

/* Before MPI_Init: whether the settings ask for work that needs MPI_THREAD_MULTIPLE. */
int gpuio_core_wants_threads(void);

/* Behind include/gpuio/gpuio.h. `api` is a literal: "cuda", "hip", "ze", or "" for no tie. */
int gpuio_core_tie(MPI_File handle, const char* api, void* stream_or_event);
int gpuio_core_use_context(void* context, int use);
int gpuio_core_flush(void);

/* An error code of this class whose string gives the message. */
int gpuio_core_error(int error_class, const char* message);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
