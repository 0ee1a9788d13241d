// gpuio_float32 in a process that has loaded no GPU driver.
#include <mpi.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  constexpr const char* kName = "float32_on_host.data";
  const std::array given{0.1, -1e300, 1e-40};
  std::array<float, 4> stored{};

  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_SELF, kName, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "gpuio_float32", MPI_INFO_NULL);
  MPI_File_write_at(file, 0, given.data(), given.size(), MPI_DOUBLE, MPI_STATUS_IGNORE);
  std::FILE* plain = std::fopen(kName, "rb");
  bool right = plain != nullptr &&
               std::fread(stored.data(), sizeof(float), stored.size(), plain) == given.size();
  if (plain != nullptr) std::fclose(plain);
  MPI_File_close(&file);
  MPI_Finalize();

  for (std::size_t i = 0; i < given.size(); ++i)
    right = right && stored.at(i) == static_cast<float>(given.at(i));
  if (!right) std::puts("FAILED: the file does not hold the three floats");
  return right ? 0 : 1;
}
