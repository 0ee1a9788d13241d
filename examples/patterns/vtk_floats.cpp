// A field without its ghost cells, as big-endian floats after a text header, as VTK wants it.
#include <byteswap.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "pattern.h"

namespace {

using Triple = std::array<int, 3>;

MPI_Datatype box(Triple whole, int edge, Triple corner, MPI_Datatype number) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const Triple part{edge, edge, edge};
  MPI_Type_create_subarray(3, whole.data(), part.data(), corner.data(), MPI_ORDER_C, number, &type);
  MPI_Type_commit(&type);
  return type;
}

uint32_t big_endian(float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bswap_32(bits);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::string_view kHeader = "SCALARS density float\nLOOKUP_TABLE default\n";
  const int n = pattern_start(argc, argv);
  const int padded = n + 4;
  const size_t cells = size_t{1} * padded * padded * padded;
  const double* density = device_array(cells);

  const char* path = nullptr;
  for (int through_host = 0; pattern_next(&path, &through_host);) {
    MPI_File file = create_file(path);
    if (this_rank() == 0)
      MPI_File_write(file, kHeader.data(), kHeader.size(), MPI_CHAR, MPI_STATUS_IGNORE);
    const auto view_own_box = [&](MPI_Datatype number, const char* datarep) {
      MPI_Datatype mine = box({n, n, n * all_ranks()}, n, {0, 0, n * this_rank()}, number);
      MPI_File_set_view(file, kHeader.size(), number, mine, datarep, MPI_INFO_NULL);
      MPI_Type_free(&mine);
    };
    if (through_host) {
      auto* host = static_cast<double*>(pinned_buffer(cells * (sizeof(double) + sizeof(float))));
      auto* words = reinterpret_cast<uint32_t*>(host + cells);
      copy_to_host(host, density, cells);
      for (size_t row = 0; row < size_t{1} * n * n; ++row) {
        const double* from = host + ((row / n + 2) * padded + row % n + 2) * padded + 2;
        for (int i = 0; i < n; ++i) words[row * n + i] = big_endian(static_cast<float>(from[i]));
      }
      view_own_box(MPI_FLOAT, "native");
      MPI_File_write_all(file, words, n * n * n, MPI_FLOAT, MPI_STATUS_IGNORE);
    } else {
      MPI_Datatype interior = box({padded, padded, padded}, n, {2, 2, 2}, MPI_DOUBLE);
      view_own_box(MPI_DOUBLE, "gpuio_float32_be");
      MPI_File_write_all(file, density, 1, interior, MPI_STATUS_IGNORE);
      MPI_Type_free(&interior);
    }
    MPI_File_close(&file);
  }
}
