#include "writebehind/drain_mark.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace gpuio {
namespace {

int open_folder() { return open("/dev/shm", O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

// A user's marks have a range of their own. Two files that share a byte only wait for each other.
Range range_of_user() {
  constexpr int kBitsOfFile = 30;
  const Bytes first = Bytes{getuid()} << kBitsOfFile;
  return {first, first + (Bytes{1} << kBitsOfFile)};
}

Range byte_of(const FileIdentity& file) {
  const Range all = range_of_user();
  const Bytes at = all.begin + static_cast<Bytes>(file.inode % all.size());
  return {at, at + 1};
}

bool ask(int number, int command, short type, Range range, struct flock& lock) {
  lock = {};
  lock.l_type = type;
  lock.l_start = range.begin;
  lock.l_len = range.size();
  return fcntl(number, command, &lock) == 0;
}

bool is_marked(int number, Range range) {
  struct flock lock {};
  return ask(number, F_OFD_GETLK, F_WRLCK, range, lock) && lock.l_type != F_UNLCK;
}

}  // namespace

DrainMark::DrainMark(const FileIdentity& file) : number_(open_folder()) {
  struct flock lock {};
  if (!held() || ask(number_, F_OFD_SETLK, F_RDLCK, byte_of(file), lock)) return;
  close(number_);
  number_ = -1;
}

// A forked child shares the lock until it closes its copy, so it is dropped by name.
DrainMark::~DrainMark() {
  struct flock lock {};
  if (!held()) return;
  ask(number_, F_OFD_SETLK, F_UNLCK, range_of_user(), lock);
  close(number_);
}

void DrainMark::wait_for(const char* name) {
  struct Folder {
    int number = open_folder();
    ~Folder() {
      if (number >= 0) close(number);
    }
  } const folder;
  // Nearly always nothing is marked, and the metadata server need not be asked.
  if (!is_marked(folder.number, range_of_user())) return;
  FileIdentity file(name);
  file.look_up();
  while (file.device && is_marked(folder.number, byte_of(file)))
    std::this_thread::sleep_for(std::chrono::microseconds(500));
}

}  // namespace gpuio
