// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include "fakes/preload/direct_spy.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <cstdarg>
#include <mutex>

#include "fakes/preload/interpose.h"

namespace {

std::mutex mutex;
std::condition_variable arrived;
DirectSpyFaults faults;
DirectSpyReport report;

int refuse(int error) {
  errno = error;
  return -1;
}

template <class Next>
ssize_t request(int descriptor, size_t size, Next next) {
  if ((fcntl(descriptor, F_GETFL) & O_DIRECT) == 0) return next(size);
  std::unique_lock lock(mutex);
  if (++report.requests == faults.failing_request) return refuse(faults.error);
  if (faults.halves_requests) size -= size / 2 / 4096 * 4096;
  report.most_in_flight = std::max(report.most_in_flight, ++report.in_flight);
  arrived.notify_all();
  arrived.wait_for(lock, std::chrono::seconds(1),
                   [] { return report.most_in_flight >= faults.holds_until_in_flight; });
  lock.unlock();
  const ssize_t moved = next(size);
  const int error = errno;
  lock.lock();
  --report.in_flight;
  report.direct_bytes += std::max<ssize_t>(moved, 0);
  errno = error;
  return moved;
}

int open_file(const char* path, int flags, mode_t mode) {
  if ((flags & O_DIRECT) != 0) {
    const std::lock_guard lock(mutex);
    if (faults.refuses_o_direct) return refuse(EINVAL);
  }
  return openat(AT_FDCWD, path, flags, mode);
}

}  // namespace

extern "C" {

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t at) {
  PRELOAD_NEXT(pwrite);
  return request(descriptor, size, [&](size_t part) { return next(descriptor, data, part, at); });
}

ssize_t pread(int descriptor, void* data, size_t size, off_t at) {
  PRELOAD_NEXT(pread);
  return request(descriptor, size, [&](size_t part) { return next(descriptor, data, part, at); });
}

int open(const char* path, int flags, ...) {
  va_list list;
  va_start(list, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(list, mode_t) : 0;
  va_end(list);
  return open_file(path, flags, mode);
}

// What a fortified build calls. NOLINTNEXTLINE(bugprone-reserved-identifier)
int __open_2(const char* path, int flags) { return open_file(path, flags, 0); }

int fsync(int descriptor) {
  PRELOAD_NEXT(fsync);
  if (is_in_gpuio(__builtin_return_address(0))) {
    const std::lock_guard lock(mutex);
    ++report.syncs_by_gpuio;
  }
  return next(descriptor);
}

void direct_spy_arm(const DirectSpyFaults* armed) {
  const std::lock_guard lock(mutex);
  faults = *armed;
  report = {};
}

DirectSpyReport direct_spy_report() {
  const std::lock_guard lock(mutex);
  return report;
}
}
