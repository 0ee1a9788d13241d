// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include "fakes/preload/file_spy.h"

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <optional>
#include <set>

#include "fakes/preload/interpose.h"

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

bool has_room_for(uint64_t bytes, int otherwise) {
  if (bytes <= watch.room) {
    watch.room -= bytes;
    return true;
  }
  watch.room = 0;
  ++watch.report.refused_writes;
  errno = otherwise;
  return false;
}

// Where the file's first byte would be, if the address is in a mapping of it.
std::optional<uintptr_t> origin_of_mapping(uintptr_t address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    uintptr_t offset = 0;
    uint64_t inode = 0;
    std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %*s %" SCNxPTR " %*s %" SCNu64, &begin,
                &end, &offset, &inode);
    if (address >= begin && address < end && inode == watch.inode) return begin - offset;
  }
  return std::nullopt;
}

bool admit_stores(const void*, size_t) { return true; }

bool admit_stores(const iovec* pieces, int count) {
  const auto address = [&](int i) { return reinterpret_cast<uintptr_t>(pieces[i].iov_base); };
  const auto origin = count > 0 ? origin_of_mapping(address(0)) : std::nullopt;
  if (!origin) return true;
  const std::lock_guard lock(mutex);
  for (int i = 0; i < count; ++i) {
    watch.transfers.push_back({true, true, static_cast<int64_t>(address(i) - *origin),
                               static_cast<int64_t>(pieces[i].iov_len), true});
  }
  return has_room_for(bytes_in(pieces, count), EFAULT);
}

template <class Data, class Size>
bool admit(bool writes, int descriptor, int64_t offset, Data data, Size size, const void* caller) {
  struct stat facts {};
  if (!watching || fstat(descriptor, &facts) != 0) return true;
  if (facts.st_dev != watch.device || facts.st_ino != watch.inode)
    return writes || admit_stores(data, size);
  const std::lock_guard lock(mutex);
  const int64_t bytes = bytes_in(data, size);
  watch.report.largest_transfer = std::max<uint64_t>(watch.report.largest_transfer, bytes);
  if (offset == kAtPointer) offset = lseek(descriptor, 0, SEEK_CUR);
  watch.transfers.push_back({writes, is_in_gpuio(caller), offset, bytes, false});
  if (!writes) return true;
  watch.unsynced.insert(descriptor);
  return has_room_for(bytes, ENOSPC);
}

int synced(int descriptor, int result) {
  const std::lock_guard lock(mutex);
  if (result == 0) watch.unsynced.erase(descriptor);
  return result;
}

}  // namespace

#define FILE_SPY_WRAP(name, writes, offset, parameters, ...)                                   \
  ssize_t name parameters {                                                                    \
    static const auto next = reinterpret_cast<ssize_t(*) parameters>(dlsym(RTLD_NEXT, #name)); \
    return admit(writes, descriptor, offset, data, size, __builtin_return_address(0))          \
               ? next(descriptor, __VA_ARGS__)                                                 \
               : -1;                                                                           \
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
