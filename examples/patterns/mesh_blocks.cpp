// Mesh blocks stored as floats, with one write_at_all for each block.
#include <algorithm>

#include "pattern.h"

int main(int argc, char** argv) {
  const int edge = pattern_start(argc, argv);
  const size_t blocks = 64;
  const int values = edge * edge * edge / 64;
  const double* mesh = device_array(blocks * values);

  const char* path = nullptr;
  for (int through_host = 0; pattern_next(&path, &through_host);) {
    MPI_File file = create_file(path);
    const auto write_blocks = [&](const auto* data, MPI_Datatype number, const char* datarep) {
      MPI_File_set_view(file, 0, number, number, datarep, MPI_INFO_NULL);
      for (size_t block = 0; block < blocks; ++block) {
        const auto at = static_cast<MPI_Offset>((blocks * this_rank() + block) * values);
        MPI_File_write_at_all(file, at, data + block * values, values, number, MPI_STATUS_IGNORE);
      }
    };
    if (through_host) {
      const size_t count = blocks * values;
      auto* host = static_cast<double*>(pinned_buffer(count * (sizeof(double) + sizeof(float))));
      auto* floats = reinterpret_cast<float*>(host + count);
      copy_to_host(host, mesh, count);
      std::copy_n(host, count, floats);
      write_blocks(floats, MPI_FLOAT, "native");
    } else {
      write_blocks(mesh, MPI_DOUBLE, "gpuio_float32");
    }
    MPI_File_close(&file);
  }
}
