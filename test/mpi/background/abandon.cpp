// Usage: abandon finalize|exit
//
// Starts a write behind a kernel, and ends without waiting for it or closing the file. An exit
// handler that runs after gpuio's checks the file.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "mpi/harness/bytes.h"
#include "mpi/harness/exit_status.h"
#include "mpi/harness/world.h"

namespace {

constexpr int kBytes = 8 * suite::kMiB;
constexpr int kValue = 5;
char path[4096];

void check_file() {
  std::ifstream file(path, std::ios::binary);
  const suite::Bytes stored(std::istreambuf_iterator<char>(file), {});
  unlink(path);
  const std::string wrong = suite::difference(stored, suite::Bytes(kBytes, kValue));
  std::puts(wrong.empty() ? "the file is whole" : wrong.c_str());
  std::fflush(stdout);
  _exit(wrong.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  if (!suite::find_gpu()) return suite::status_without_gpu();
  const char* folder = std::getenv("TMPDIR");
  std::snprintf(path, sizeof path, "%s/abandoned.%d", folder ? folder : "/tmp", getpid());
  static suite::Buffer* const buffer =
      suite::buffer_holding(suite::Bytes(kBytes, kValue)).release();
  MPI_File file = MPI_FILE_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  SUITE_MPI(
      MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
  if (suite::gpu().has_default_stream()) {
    suite::gpu().fill_later(suite::Stream::kDefault, *buffer, kValue, 100'000);
  }
  std::atexit(check_file);
  SUITE_MPI(MPI_File_iwrite_at(file, 0, buffer->data(), kBytes, MPI_BYTE, &request));
  SUITE_MPI(MPI_Request_free(&request));
  if (argc == 2 && std::string(argv[1]) == "finalize") {
    MPI_Finalize();
    check_file();
  }
  return EXIT_FAILURE;
} catch (const std::exception& error) {
  std::puts(error.what());
  return EXIT_FAILURE;
}
