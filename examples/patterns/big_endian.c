/* A distributed vector in a big-endian file, in one write_at_all. */
#include <byteswap.h>
#include <stdint.h>

#include "pattern.h"

int main(int argc, char** argv) {
  const int edge = pattern_start(argc, argv);
  const int count = edge * edge * edge;
  const double* vector = device_array(count);
  const MPI_Offset first = (MPI_Offset)count * this_rank();

  const char* path = NULL;
  for (int through_host = 0; pattern_next(&path, &through_host);) {
    MPI_File file = create_file(path);
    if (through_host) {
      uint64_t* bits = pinned_buffer(count * sizeof(double));
      copy_to_host((double*)bits, vector, count);
      for (int i = 0; i < count; ++i) bits[i] = bswap_64(bits[i]);
      MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
      MPI_File_write_at_all(file, first, bits, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    } else {
      MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "external32", MPI_INFO_NULL);
      MPI_File_write_at_all(file, first, vector, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
  }
}
