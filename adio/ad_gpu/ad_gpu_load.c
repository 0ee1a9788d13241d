/* Finds libgpuio-core, so that an MPICH with this driver runs without it too. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ad_gpu_private.h"

#define ADIOI_GPU_CORE_NAME "libgpuio-core.so.0"

ADIOI_GPU_Core_functions ADIOI_GPU_Core;

/* Returns null, or why not. */
static const char* ADIOI_GPU_Open_core(void) {
  static char reason[1024];
  /* A preload may have brought one already, and there must be only one. */
  void* library = dlopen(ADIOI_GPU_CORE_NAME, RTLD_NOW | RTLD_NOLOAD);
  if (library == NULL) library = dlopen("$ORIGIN/" ADIOI_GPU_CORE_NAME, RTLD_NOW);
  if (library == NULL) {
    snprintf(reason, sizeof reason, "%s", dlerror());
    library = dlopen(ADIOI_GPU_CORE_NAME, RTLD_NOW);
  }
  if (library == NULL) return reason;

  int complete = 1;
#define ADIOI_GPU_FIND(name)                                           \
  *(void**)&ADIOI_GPU_Core.name = dlsym(library, "gpuio_core_" #name); \
  complete = complete && ADIOI_GPU_Core.name != NULL;
  ADIOI_GPU_CORE_FUNCTIONS(ADIOI_GPU_FIND)
#undef ADIOI_GPU_FIND
  if (complete && ADIOI_GPU_Core.version() == GPUIO_CORE_VERSION) return NULL;
  return ADIOI_GPU_CORE_NAME " is from another release than this MPICH's driver";
}

/* ROMIO's lock guards the static variables of these two. */
const char* ADIOI_GPU_Why_no_core(void) {
  static int tried;
  static const char* reason;
  if (!tried) reason = ADIOI_GPU_Open_core();
  tried = 1;
  return reason;
}

int ADIOI_GPU_Request_failure(int forget) {
  return ADIOI_GPU_Core.request_failure != NULL ? ADIOI_GPU_Core.request_failure(forget)
                                                : MPI_SUCCESS;
}

void ADIOI_GPU_Before_abort(void) {
  if (ADIOI_GPU_Core.before_abort != NULL) ADIOI_GPU_Core.before_abort();
}

void ADIOI_GPU_Before_finalize(void) {
  if (ADIOI_GPU_Core.before_finalize != NULL) ADIOI_GPU_Core.before_finalize();
}

/* Most programs need not load the core so early. */
int ADIOI_GPU_Thread_level(int asked) {
  const int may_want = getenv("GPUIO_WRITE_BEHIND") != NULL || getenv("GPUIO_SNAPSHOT") != NULL;
  const int wants = may_want && ADIOI_GPU_Why_no_core() == NULL && ADIOI_GPU_Core.wants_threads();
  return wants ? MPI_THREAD_MULTIPLE : asked;
}

int ADIOI_GPU_Load_core(MPI_Comm comm) {
  static int told;
  const char* reason = ADIOI_GPU_Why_no_core();

  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  int first_without = reason == NULL ? size : rank;
  MPI_Allreduce(MPI_IN_PLACE, &first_without, 1, MPI_INT, MPI_MIN, comm);
  if (first_without == size) return 1;
  if (first_without == rank && !told) {
    fprintf(stderr, "gpuio: MPI-IO will not take GPU buffers: %s\n", reason);
  }
  told = 1;
  return 0;
}
