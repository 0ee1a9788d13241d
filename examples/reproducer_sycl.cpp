// reproducer.c in SYCL: each rank writes four bytes of GPU memory to a new file.
//
//   mpiexec -n 2 gpuio-run ./reproducer-sycl out   out holds "AAA\nBBB\n"
#include <mpi.h>

#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "Usage: %s NEW_FILE\n", argv[0]);
    return 2;
  }
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  sycl::queue queue;
  const std::string line = std::string(3, static_cast<char>('A' + rank % 26)) + '\n';
  char* on_gpu = sycl::malloc_device<char>(line.size(), queue);
  // MPI knows no queue, so the work that fills the buffer must be over before the call.
  queue.memcpy(on_gpu, line.data(), line.size()).wait();

  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_EXCL,
                MPI_INFO_NULL, &file);
  MPI_File_write_at(file, MPI_Offset{4} * rank, on_gpu, 4, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  std::printf("rank %d wrote 4 bytes from %s\n", rank,
              queue.get_device().get_info<sycl::info::device::name>().c_str());

  sycl::free(on_gpu, queue);
  MPI_Finalize();
}
