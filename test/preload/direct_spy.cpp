// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include "preload/direct_spy.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <map>
#include <mutex>

#include "preload/interpose.h"

namespace {

using Arguments = std::array<long, 6>;

struct Request {
  bool direct;
  bool fails;
};

std::mutex mutex;
DirectSpyFaults faults;
DirectSpyReport report;
bool interrupted = false;
std::map<std::pair<long, uint64_t>, Request> running;  // By context and the caller's tag.

// A guarded static would wait through syscall().
long pass_on(long number, const Arguments& a) {
  static std::atomic<decltype(&syscall)> next{nullptr};
  if (next == nullptr) next = reinterpret_cast<decltype(&syscall)>(dlsym(RTLD_NEXT, "syscall"));
  return next.load()(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

int refuse(int error) {
  errno = error;
  return -1;
}

// Takes only the first request, as the kernel may.
long submit(long context, iocb request) {
  const std::lock_guard lock(mutex);
  if (faults.refuses_aio) return refuse(ENOSYS);
  const bool fails = ++report.requests == faults.failing_request;
  if (fails) request.aio_nbytes = 0;
  if (faults.halves_requests) request.aio_nbytes -= request.aio_nbytes / 2 / 4096 * 4096;
  iocb* list = &request;
  if (pass_on(SYS_io_submit, {context, 1, reinterpret_cast<long>(&list)}) != 1) return -1;
  const int flags = fcntl(static_cast<int>(request.aio_fildes), F_GETFL);
  running[{context, request.aio_data}] = {(flags & O_DIRECT) != 0, fails};
  report.most_in_flight = std::max(report.most_in_flight, ++report.in_flight);
  return 1;
}

long collect(const Arguments& arguments) {
  std::unique_lock lock(mutex);
  interrupted = faults.interrupts_waits && !interrupted;
  if (interrupted) return refuse(EINTR);
  lock.unlock();
  const long count = pass_on(SYS_io_getevents, arguments);
  lock.lock();
  for (long i = 0; i < count; ++i) {
    io_event& event = reinterpret_cast<io_event*>(arguments[3])[i];
    const Request request = running.at({arguments[0], event.data});
    if (request.fails) event.res = -faults.error;
    if (request.direct && event.res > 0) report.direct_bytes += event.res;
    --report.in_flight;
  }
  return count;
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

long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  Arguments arguments{};
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  if (number == SYS_io_getevents) return collect(arguments);
  if (number != SYS_io_submit || arguments[1] < 1) return pass_on(number, arguments);
  return submit(arguments[0], **reinterpret_cast<iocb**>(arguments[2]));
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
