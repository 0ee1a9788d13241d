/* What the programs of this folder share: GPU memory, and a loop that times them. Each writes its
 * data in two ways: through a host copy, as such codes do today, and from the device pointer.
 * Nothing here knows of gpuio, and only the first way uses pinned_buffer and copy_to_host.
 *
 *   mpiexec -n 2 gpuio-run ./PROGRAM FOLDER EDGE REPEATS
 *
 * A rank has about EDGE^3 doubles. The files are FOLDER/host and FOLDER/device. */
#ifndef PATTERN_H
#define PATTERN_H

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts MPI and the GPU, and returns EDGE. MPI's errors are fatal. */
int pattern_start(int argc, char** argv);

/* Returns 1 with the file and the way of the next write. After the last, it prints the times and
 * the host memory, ends MPI and returns 0. */
int pattern_next(const char** path, int* through_host);

int this_rank(void);
int all_ranks(void);

/* In device memory, with values that no other array or rank has. */
double* device_array(size_t count);

/* The same memory from call to call, unless it is too small. */
void* pinned_buffer(size_t bytes);
void copy_to_host(double* host, const double* device, size_t count);

/* On MPI_COMM_WORLD. */
MPI_File create_file(const char* path);

#ifdef __cplusplus
}
#endif

#endif
