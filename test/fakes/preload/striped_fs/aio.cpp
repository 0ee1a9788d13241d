// POSIX AIO, which ROMIO uses for its nonblocking calls. The C library's own would go around the
// model. Like that, this serves each descriptor's requests one at a time, in order.
#include <aio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "fakes/preload/interpose.h"
#include "fakes/preload/striped_fs/mount.h"

namespace {

struct Queues {
  std::mutex mutex;
  std::condition_variable finished;
  std::map<int, std::deque<aiocb*>> of_descriptor;
};

Queues& queues() {
  static auto* const all = new Queues;
  return *all;
}

void serve_queue(int descriptor) {
  std::unique_lock lock(queues().mutex);
  std::deque<aiocb*>& queue = queues().of_descriptor[descriptor];
  for (; !queue.empty(); queue.pop_front()) {
    aiocb& request = *queue.front();
    lock.unlock();
    void* data = const_cast<void*>(request.aio_buf);
    const ssize_t moved = request.aio_lio_opcode == LIO_WRITE
                              ? pwrite(descriptor, data, request.aio_nbytes, request.aio_offset)
                              : pread(descriptor, data, request.aio_nbytes, request.aio_offset);
    const int error = moved < 0 ? errno : 0;
    lock.lock();
    request.__return_value = moved;  // Where the C library's aio_return looks.
    request.__error_code = error;
    queues().finished.notify_all();
  }
  queues().of_descriptor.erase(descriptor);
}

int submit(aiocb* request, int operation, int (*next)(aiocb*)) {
  if (striped_fs::mount_of(request->aio_fildes) == nullptr) return next(request);
  const std::lock_guard lock(queues().mutex);
  request->aio_lio_opcode = operation;
  request->__error_code = EINPROGRESS;
  const auto [queue, is_new] = queues().of_descriptor.try_emplace(request->aio_fildes);
  queue->second.push_back(request);
  if (is_new) std::thread(serve_queue, request->aio_fildes).detach();
  return 0;
}

}  // namespace

extern "C" {

int aio_read(aiocb* request) {
  PRELOAD_NEXT(aio_read);
  return submit(request, LIO_READ, next);
}

int aio_write(aiocb* request) {
  PRELOAD_NEXT(aio_write);
  return submit(request, LIO_WRITE, next);
}

int aio_error(const aiocb* request) {
  PRELOAD_NEXT(aio_error);
  const std::lock_guard lock(queues().mutex);
  return next(request);
}

int aio_suspend(const aiocb* const list[], int count, const timespec* limit) {
  PRELOAD_NEXT(aio_suspend);
  const auto any = [&](const auto& holds) {
    return std::any_of(list, list + count, [&](const aiocb* one) { return one && holds(*one); });
  };
  if (!any([](const aiocb& one) { return striped_fs::mount_of(one.aio_fildes) != nullptr; }))
    return next(list, count, limit);
  const auto done = [&] {
    return any([](const aiocb& one) { return one.__error_code != EINPROGRESS; });
  };
  const std::chrono::nanoseconds patience =
      limit ? std::chrono::seconds(limit->tv_sec) + std::chrono::nanoseconds(limit->tv_nsec)
            : std::chrono::hours(24);
  std::unique_lock lock(queues().mutex);
  if (queues().finished.wait_for(lock, patience, done)) return 0;
  errno = EAGAIN;
  return -1;
}
}
