// late_open FILE RANK: opens a file, to which that rank comes 150 seconds late by MPI's clock.
#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

// A hundred times as fast as the real one.
extern "C" double PMPI_Wtime() {
  using std::chrono::steady_clock;
  return 100 * std::chrono::duration<double>(steady_clock::now().time_since_epoch()).count();
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == std::stoi(argv[2])) std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  MPI_File file = MPI_FILE_NULL;
  if (MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                    &file) != MPI_SUCCESS) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_File_close(&file);
  if (rank == 0) std::puts("opened");
  MPI_Finalize();
}
