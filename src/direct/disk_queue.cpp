#include "direct/disk_queue.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <utility>

#include "support/address.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

// Destroying a context takes the kernel tens of milliseconds, so idle ones are kept.
class Contexts {
 public:
  aio_context_t take() {
    std::unique_lock lock(mutex_);
    if (count_ > 0) return idle_.at(--count_);
    lock.unlock();
    aio_context_t context = 0;
    return syscall(SYS_io_setup, long{DiskQueue::kDepth}, &context) == 0 ? context : 0;
  }

  bool keep(aio_context_t context) {
    const std::lock_guard lock(mutex_);
    if (count_ == idle_.size()) return false;
    idle_[count_++] = context;
    return true;
  }

 private:
  std::mutex mutex_;
  std::array<aio_context_t, 16> idle_{};
  std::size_t count_ = 0;
};

// The disk has larger blocks than a page, or the kernel cannot map the driver's pinned memory.
bool is_refusal(Bytes error) { return error == EINVAL || error == EFAULT || error == EOPNOTSUPP; }

}  // namespace

DiskQueue::DiskQueue(Descriptor& file, Direction direction, Bytes block)
    : file_(file),
      direction_(direction),
      block_(block),
      number_(file.direct_number()),
      context_(immortal<Contexts>().take()) {}

DiskQueue::~DiskQueue() {
  while (running_ > 0 && collect()) continue;
  // io_destroy waits for whatever could not be collected.
  if (context_ != 0 && (running_ > 0 || !immortal<Contexts>().keep(context_))) {
    syscall(SYS_io_destroy, context_);
  }
  if (writing()) file_.mark_written();
}

void DiskQueue::start(int slot, Bytes offset, std::byte* data, Bytes size) {
  const Timed timed(Phase::file);
  Request& request = requests_.at(slot) = {offset, data, size};
  if (refused_ || offset % block_ != 0 || size % block_ != 0 || submit(slot)) return;
  if (std::exchange(queued_all_, false)) because("not queued: the kernel refuses Linux AIO");
  request.result = transfer_now(request);
}

Bytes DiskQueue::wait(int slot) {
  const Timed timed(Phase::file);
  while (requests_.at(slot).running) {
    if (!collect()) file_.fail("wait for", errno);
  }
  const Request request = std::exchange(requests_.at(slot), {});
  Bytes done = request.result;
  if (done == -EINTR || done == -EAGAIN) done = transfer_now(request);
  if (done < 0) {
    const int error = static_cast<int>(-done);
    if (!is_refusal(error)) file_.fail(writing() ? "write" : "read", error);
    if (!std::exchange(refused_, true)) {
      because(system_error("not direct: the kernel refuses the request", error).what());
    }
    done = 0;
  }
  direct_bytes_ += done;
  if (done == request.size) return done;
  // What a short count leaves need not be aligned. A full disk or the end of the file shows here.
  return done + file_.transfer(direction_, request.offset + done, request.data + done,
                               request.size - done);
}

bool DiskQueue::submit(int slot) {
  if (context_ == 0) return false;
  Request& request = requests_.at(slot);
  iocb control{};
  control.aio_data = slot;
  control.aio_lio_opcode = writing() ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD;
  control.aio_fildes = number_;
  control.aio_buf = address_of(request.data).bits();
  control.aio_nbytes = request.size;
  control.aio_offset = request.offset;
  iocb* list = &control;
  request.running = syscall(SYS_io_submit, context_, 1L, &list) == 1;
  if (request.running) ++running_;
  return request.running;
}

Bytes DiskQueue::transfer_now(const Request& request) const {
  for (;;) {
    const Bytes moved = writing() ? pwrite(number_, request.data, request.size, request.offset)
                                  : pread(number_, request.data, request.size, request.offset);
    if (moved >= 0) return moved;
    if (errno != EINTR) return -errno;
  }
}

// Waits for at least one request, or a signal.
bool DiskQueue::collect() {
  std::array<io_event, kDepth> events{};
  const long count = syscall(SYS_io_getevents, context_, 1L, long{kDepth}, events.data(), nullptr);
  if (count < 0) return errno == EINTR;
  std::for_each_n(events.begin(), count, [&](const io_event& event) {
    Request& request = requests_[event.data];
    request.result = event.res;
    request.running = false;
    --running_;
  });
  return true;
}

}  // namespace gpuio
