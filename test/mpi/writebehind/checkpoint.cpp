// Usage: checkpoint write FOLDER STEP [rename|abort|sigterm|fail|kill RANK N]
//        checkpoint judge FILE...
//
// `write` makes FOLDER/next on two ranks, and renames it to FOLDER/latest once it has closed it.
// With `kill`, a rank dies at its Nth operation on the file after the close; with `fail`, the
// writes then find the disk full. `judge` prints for each file its step, "refused", "absent" or
// "WRONG".
#undef _FORTIFY_SOURCE

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <iostream>
#include <numeric>
#include <thread>

#include "fakes/preload/interpose.h"
#include "mpi/harness/bytes.h"
#include "mpi/harness/exit_status.h"
#include "mpi/writebehind/formats.h"

namespace {

using namespace suite;
using namespace std::chrono_literals;

constexpr int kRanks = 2;
constexpr int kCells = kRows * kColumns * kRanks;

std::array<char, 4096> next_path{};
std::atomic<bool> watching{false};
std::atomic<bool> closed{false};
std::atomic<int> operations_left{-1};
bool disk_is_full = false;

// Whether it is an operation of the drain. Those wait for the close, and then take their time.
bool is_drain(int descriptor) {
  struct stat open {};
  struct stat named {};
  if (!watching || gettid() == getpid() || fstat(descriptor, &open) != 0 ||
      stat(next_path.data(), &named) != 0 || open.st_ino != named.st_ino) {
    return false;
  }
  // A library's close may wait for a write after all.
  for (int naps = 0; !closed && naps < 50; ++naps) std::this_thread::sleep_for(2ms);
  if (!closed) return false;
  std::this_thread::sleep_for(5ms);
  if (--operations_left == 0) kill(getpid(), SIGKILL);
  return true;
}

int write_checkpoint(const std::vector<std::string>& words) {
  const std::string next = words.at(1) + "/next";
  const std::string ending = words.size() > 3 ? words[3] : "rename";
  std::vector<int> own(size_t{kRows} * kColumns);
  for (size_t row = 0; row < kRows; ++row) {
    std::iota(&own[row * kColumns], &own[row * kColumns] + kColumns,
              std::stoi(words.at(2)) * kCells + (row * kRanks + rank()) * kColumns);
  }
  const auto buffer = allocate(Memory::kDevice, own.size() * sizeof(int));
  buffer->upload(0, own.data(), own.size() * sizeof(int));
  if (ending == "kill" && rank() == std::stoi(words.at(4)))
    operations_left = std::stoi(words.at(5));
  disk_is_full = ending == "fail";
  next.copy(next_path.data(), next_path.size() - 1);
  watching = true;
  write_array(next.c_str(), buffer->data());
  closed = true;
  barrier();
  if (ending == "abort" && rank() == 1) MPI_Abort(MPI_COMM_WORLD, 3);
  if (ending == "sigterm") kill(getpid(), SIGTERM);
  if (ending == "abort" || ending == "sigterm") std::this_thread::sleep_for(60s);
  if (rank() == 0 && rename(next.c_str(), (words[1] + "/latest").c_str()) != 0)
    std::cout << "the rename has failed: " << std::strerror(errno) << std::endl;
  return EXIT_SUCCESS;
}

std::string judgement_of(const std::string& name) {
  std::vector<int> found(kCells);
  if (access(name.c_str(), F_OK) != 0) return "absent";
  if (!read_array(name.c_str(), found)) return "refused";
  std::vector<int> expected(kCells);
  std::iota(expected.begin(), expected.end(), found.front());
  const bool whole = found == expected && found.front() > 0 && found.front() % kCells == 0;
  return whole ? std::to_string(found.front() / kCells) : "WRONG";
}

}  // namespace

extern "C" {

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  PRELOAD_NEXT(pwrite);
  if (!is_drain(descriptor) || !disk_is_full) return next(descriptor, data, size, offset);
  errno = ENOSPC;
  return -1;
}

int close(int descriptor) {
  PRELOAD_NEXT(close);
  is_drain(descriptor);
  return next(descriptor);
}
}

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  int status = EXIT_SUCCESS;
  if (words.at(0) == "write") {
    status = find_gpu() ? write_checkpoint(words) : status_without_gpu();
  } else {
    for (size_t i = 1; i < words.size(); ++i)
      std::cout << (i > 1 ? " " : "") << judgement_of(words[i]);
  }
  MPI_Finalize();
  return status;
} catch (const std::exception& error) {
  std::cout << error.what() << std::endl;
  return EXIT_FAILURE;
}
