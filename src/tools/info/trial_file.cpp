#include "tools/info/trial_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "tools/info/problem.hpp"
#include "tools/narrow.hpp"

namespace gpuio::info {
namespace {

std::atomic<const char*> path_to_remove{nullptr};

void remove_and_end(int number) {
  if (const char* path = path_to_remove) unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

TrialFile::TrialFile(const std::string& folder) : path_(folder + "/gpuio-info-XXXXXX") {
  // A colon in the name would be taken for ROMIO's prefix of a file system.
  if (folder.find(':') != std::string::npos) {
    throw Problem("MPI-IO takes what precedes a colon in '" + folder + "' for a file system's name",
                  "name the folder by a path with no colon");
  }
  together("", [&] {
    if (bench::world_rank() != 0) return;
    const int file = mkstemp(path_.data());
    if (file < 0) throw file_problem("cannot create a file in '" + folder + "'", errno);
    close(file);
  });
  MPI_Bcast(path_.data(), tools::narrow<int>(path_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  path_to_remove = path_.c_str();
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) std::signal(number, remove_and_end);
  std::signal(SIGXFSZ, SIG_IGN);
}

TrialFile::~TrialFile() {
  unlink(path_.c_str());
  path_to_remove = nullptr;
}

// Opens the file each time, since that is what makes NFS show others' writes.
void TrialFile::transfer(bench::Direction direction, std::size_t start, std::byte* data,
                         std::size_t size) const {
  const bool writing = direction == bench::Direction::kWrite;
  const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) throw file_problem("cannot open '" + path_ + "'", errno);
  int error = 0;
  for (std::size_t done = 0; done < size && error == 0;) {
    const auto at = static_cast<off_t>(start + done);
    const ssize_t moved = writing ? pwrite(file, data + done, size - done, at)
                                  : pread(file, data + done, size - done, at);
    if (moved > 0) {
      done += moved;
    } else if (moved == 0 || errno != EINTR) {
      error = moved == 0 ? ENODATA : errno;
    }
  }
  // A network file system may report a full disk only here.
  if (close(file) != 0 && error == 0) error = errno;
  if (error == 0) return;
  throw file_problem(std::string("cannot ") + to_string(direction) + " '" + path_ + "'", error);
}

}  // namespace gpuio::info
