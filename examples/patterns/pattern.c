#include "pattern.h"

#include <limits.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "../device_memory.h"

enum { kMostRepeats = 99 };

static const char* folder;
static int repeats;
static int
    writes; /* Those begun. Even ones are from the device, and the first two are not timed. */
static double began, resident_before;
static double seconds[2][kMostRepeats], mebibytes[2];

int pattern_start(int argc, char** argv) {
  const int edge = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0;
  repeats = argc == 4 ? (int)strtol(argv[3], NULL, 10) : -1;
  if (edge < 8 || edge > 512 || repeats < 0 || repeats > kMostRepeats) {
    fprintf(stderr, "Usage: %s FOLDER EDGE REPEATS, with EDGE from 8 to 512\n", argv[0]);
    exit(2);
  }
  folder = argv[1];
  MPI_Init(NULL, NULL);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  device_start();
  return edge;
}

int this_rank(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int all_ranks(void) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

static double largest(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

static double status_in_mebibytes(const char* key) {
  char line[256];
  double value = 0;
  FILE* status = fopen("/proc/self/status", "r");
  while (status != NULL && fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, key, strlen(key)) == 0) value = strtod(line + strlen(key), NULL) / 1024;
  }
  if (status != NULL) fclose(status);
  return value;
}

static void restart_peak_memory(void) {
  malloc_trim(0);
  FILE* references = fopen("/proc/self/clear_refs", "w");
  if (references == NULL) return;
  fputs("5", references);
  fclose(references);
}

static int compare(const void* left, const void* right) {
  const double a = *(const double*)left;
  const double b = *(const double*)right;
  return (a > b) - (a < b);
}

static double median(double* values) {
  qsort(values, repeats, sizeof *values, compare);
  return values[repeats / 2];
}

int pattern_next(const char** path, int* through_host) {
  static char name[PATH_MAX];
  const int last = writes - 1;
  if (last >= 2) {
    seconds[last % 2][last / 2 - 1] = largest(MPI_Wtime() - began);
  } else if (last >= 0) {
    mebibytes[last] = largest(status_in_mebibytes("VmHWM:") - resident_before);
  }
  if (writes == 2 * (repeats + 1)) {
    const double by_hand = median(seconds[1]);
    const double direct = median(seconds[0]);
    if (this_rank() == 0 && repeats > 0) {
      printf("host copy %7.1f ms %4.0f MiB, device pointer %7.1f ms %4.0f MiB: %.2f x\n",
             1e3 * by_hand, mebibytes[1], 1e3 * direct, mebibytes[0], by_hand / direct);
    }
    MPI_Finalize();
    return 0;
  }

  *through_host = writes++ % 2;
  snprintf(name, sizeof name, "%s/%s", folder, *through_host ? "host" : "device");
  *path = name;
  if (this_rank() == 0) unlink(name);
  if (writes <= 2) restart_peak_memory();
  resident_before = status_in_mebibytes("VmRSS:");
  MPI_Barrier(MPI_COMM_WORLD);
  began = MPI_Wtime();
  return 1;
}

double* device_array(size_t count) {
  static size_t made;
  const int rank = this_rank();
  double* host = malloc(count * sizeof *host);
  if (host == NULL) abort();
  for (size_t i = 0; i < count; ++i) host[i] = (double)made++ / 3 - 1e6 * rank;
  double* device = device_allocate(count * sizeof *host);
  device_upload(device, host, count * sizeof *host);
  free(host);
  return device;
}

void* pinned_buffer(size_t bytes) {
  static void* buffer;
  static size_t size;
  if (bytes <= size) return buffer;
#ifdef USE_CUDA
  DEVICE_CHECK(cuMemAllocHost(&buffer, bytes));
#else
  const ze_host_mem_alloc_desc_t kind = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  DEVICE_CHECK(zeMemAllocHost(device_context, &kind, bytes, 64, &buffer));
#endif
  size = bytes;
  return buffer;
}

void copy_to_host(double* host, const double* device, size_t count) {
  device_download(host, device, count * sizeof *host);
}

MPI_File create_file(const char* path) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  return file;
}
