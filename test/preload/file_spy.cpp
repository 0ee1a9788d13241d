// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include "preload/file_spy.h"

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <set>

#include "preload/interpose.h"

namespace {

struct Watch {
  dev_t device;
  ino_t inode;
  uint64_t room;
  FileSpyReport report;
  std::vector<FileSpyTransfer> transfers;
  std::set<int> unsynced;
};

std::atomic<bool> watching{false};
std::mutex mutex;
Watch watch;

constexpr int64_t kAtPointer = -1;

bool admit(bool writes, int descriptor, int64_t offset, uint64_t bytes, const void* caller) {
  struct stat facts {};
  if (!watching || fstat(descriptor, &facts) != 0) return true;
  const std::lock_guard lock(mutex);
  if (facts.st_dev != watch.device || facts.st_ino != watch.inode) return true;
  watch.report.largest_transfer = std::max(watch.report.largest_transfer, bytes);
  if (offset == kAtPointer) offset = lseek(descriptor, 0, SEEK_CUR);
  watch.transfers.push_back({writes, is_in_gpuio(caller), offset, static_cast<int64_t>(bytes)});
  if (!writes) return true;
  watch.unsynced.insert(descriptor);
  if (bytes <= watch.room) {
    watch.room -= bytes;
    return true;
  }
  watch.room = 0;
  ++watch.report.refused_writes;
  errno = ENOSPC;
  return false;
}

int synced(int descriptor, int result) {
  const std::lock_guard lock(mutex);
  if (result == 0) watch.unsynced.erase(descriptor);
  return result;
}

}  // namespace

#define FILE_SPY_WRAP(name, writes, offset, parameters, ...)                                    \
  ssize_t name parameters {                                                                     \
    static const auto next = reinterpret_cast<ssize_t(*) parameters>(dlsym(RTLD_NEXT, #name));  \
    return admit(writes, descriptor, offset, bytes_in(data, size), __builtin_return_address(0)) \
               ? next(descriptor, __VA_ARGS__)                                                  \
               : -1;                                                                            \
  }

extern "C" {

PRELOAD_EVERY_TRANSFER(FILE_SPY_WRAP, kAtPointer)

int fsync(int descriptor) {
  PRELOAD_NEXT(fsync);
  return synced(descriptor, next(descriptor));
}

int fdatasync(int descriptor) {
  PRELOAD_NEXT(fdatasync);
  return synced(descriptor, next(descriptor));
}

void file_spy_watch(const char* path, uint64_t room) {
  const std::lock_guard lock(mutex);
  struct stat facts {};
  watching = path && stat(path, &facts) == 0;
  watch = {facts.st_dev, facts.st_ino, room, {}, {}, {}};
}

FileSpyReport file_spy_report() {
  const std::lock_guard lock(mutex);
  watch.report.unsynced_descriptors = watch.unsynced.size();
  return watch.report;
}

void file_spy_transfers(std::vector<FileSpyTransfer>* transfers) {
  const std::lock_guard lock(mutex);
  *transfers = watch.transfers;
}
}
