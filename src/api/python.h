/* What the Python package calls through ctypes. Private to gpuio. Only what takes a team or an MPI
 * handle calls MPI. A function with a reason returns 0, or a negative code and fills the reason. */
#ifndef GPUIO_API_PYTHON_H_
#define GPUIO_API_PYTHON_H_

#include "api/staging.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A table of arrays starts with their number. Each then has its address in memory or in a file, the
 * size of an element, the number of axes, their lengths, and their strides in bytes. The table
 * stands for the elements of one array after another, each in C order. */
typedef const int64_t* gpuio_arrays; /* NOLINT(modernize-use-using) */

/* The ranks of a communicator. Null stands for this process alone. The three are collective. */
struct gpuio_team;
int gpuio_core_team_open(const MPI_Comm* comm, struct gpuio_team** team,
                         struct gpuio_reason* reason);
void gpuio_core_team_close(struct gpuio_team* team);
/* As gpuio_core_vote. A failure has a negative code, and its text is in the reason. */
int gpuio_core_team_vote(struct gpuio_team* team, int64_t* value, int code,
                         struct gpuio_reason* reason);

/* Cuts a selection into parts of at most `most` elements, between chunks as far as it can. `axes`
 * has a start, a step, a count and a chunk's length for each. A part counts selected indices. */
int gpuio_core_cut(const int64_t* axes, size_t rank, uint64_t most, int whole_chunks,
                   void (*visit)(const uint64_t* begin, const uint64_t* shape),
                   struct gpuio_reason* reason);

/* Passes the arrays' bytes through windows of host memory, which end at `ends`. `call` empties or
 * fills each in turn, and returns 0 or a failure's code. The ranks of a team make equally many
 * calls, the spare ones with a null window, and all return a failure of any. */
int gpuio_core_rounds(struct gpuio_team* team, enum gpuio_direction direction, gpuio_arrays arrays,
                      const int64_t* ends, size_t count,
                      int (*call)(size_t index, void* window, struct gpuio_reason* failure),
                      struct gpuio_reason* reason);

/* Moves arrays to or from their ascending places in an open file, without MPI. `hints` has a key,
 * its value and so on, and ends with null. What write-behind has room for is only copied before the
 * return. Unless this fails, gpuio_core_transfer_end must follow. */
struct gpuio_transfer;
int gpuio_core_transfer_start(enum gpuio_direction direction, int descriptor, const char* name,
                              const char* const* hints, gpuio_arrays arrays, gpuio_arrays places,
                              struct gpuio_transfer** transfer, struct gpuio_reason* reason);
int gpuio_core_transfer_done(struct gpuio_transfer* transfer);
int gpuio_core_transfer_end(struct gpuio_transfer* transfer, struct gpuio_reason* reason);

/* Whether this rank's deferred writes to an MPI file have ended. Never waits. */
int gpuio_core_drained(const MPI_File* file);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
