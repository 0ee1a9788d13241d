// Three fields in allocations of their own, stored as floats and interleaved element by element.
#include <algorithm>
#include <array>

#include "pattern.h"

int main(int argc, char** argv) {
  constexpr int kPoints = 512;  // Of one element.
  const int edge = pattern_start(argc, argv);
  const int elements = std::max(2, edge * edge * edge / (3 * kPoints));
  const size_t count = size_t{kPoints} * elements;
  const std::array<const double*, 3> u{device_array(count), device_array(count),
                                       device_array(count)};
  const auto start = static_cast<MPI_Offset>(3 * count * sizeof(float) * this_rank());

  const char* path = nullptr;
  for (int through_host = 0; pattern_next(&path, &through_host);) {
    MPI_File file = create_file(path);
    if (through_host) {
      auto* host =
          static_cast<double*>(pinned_buffer(count * (sizeof(double) + 3 * sizeof(float))));
      auto* floats = reinterpret_cast<float*>(host + count);
      for (size_t f = 0; f < 3; ++f) {
        copy_to_host(host, u[f], count);
        for (size_t i = 0; i < count; i += kPoints)
          std::copy_n(host + i, kPoints, floats + 3 * i + f * kPoints);
      }
      MPI_File_set_view(file, start, MPI_FLOAT, MPI_FLOAT, "native", MPI_INFO_NULL);
      MPI_File_write_all(file, floats, 3 * kPoints * elements, MPI_FLOAT, MPI_STATUS_IGNORE);
    } else {
      std::array<MPI_Aint, 3> at{};
      for (size_t f = 0; f < 3; ++f) MPI_Get_address(u[f], &at[f]);
      std::array<MPI_Datatype, 2> type{};  // One element of each field, and all elements.
      MPI_Type_create_hindexed_block(3, kPoints, at.data(), MPI_DOUBLE, &type[0]);
      MPI_Type_create_hvector(elements, 1, kPoints * sizeof(double), type[0], &type[1]);
      MPI_Type_commit(&type[1]);
      MPI_File_set_view(file, start, MPI_DOUBLE, MPI_DOUBLE, "gpuio_float32", MPI_INFO_NULL);
      MPI_File_write_all(file, MPI_BOTTOM, 1, type[1], MPI_STATUS_IGNORE);
      for (MPI_Datatype& made : type) MPI_Type_free(&made);
    }
    MPI_File_close(&file);
  }
}
