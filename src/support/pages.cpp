#include "support/pages.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace gpuio {

void Unmap::operator()(std::byte* data) const noexcept { munmap(data, size); }

Pages allocate_pages(Bytes size) {
  constexpr Bytes kHugePage = 2 * kMiB;
  size = round_up(size, sysconf(_SC_PAGESIZE));
  const Bytes slack = size >= kHugePage ? kHugePage : 0;
  void* mapped =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw system_error("cannot allocate " + std::to_string(size) + " bytes to stage in", errno);
  }
  Address start = address_of(mapped);
  if (slack > 0) {
    const Bytes head = (kHugePage - start.past(kHugePage)) % kHugePage;
    if (head > 0) munmap(mapped, head);
    start = start + head;
    munmap(pointer_to(start + size), slack - head);
    madvise(pointer_to(start), size, MADV_HUGEPAGE);
  }
  // A fork would copy pinned pages, or on an old kernel leave the GPU with the child's. Pools go on
  // using these addresses in a child, so it keeps them wherever the kernel can (from Linux 4.14).
  if (madvise(pointer_to(start), size, MADV_WIPEONFORK) != 0)
    madvise(pointer_to(start), size, MADV_DONTFORK);
  return {pointer_to(start), Unmap{size}};
}

bool cpu_can_read(Address address) {
  // The kernel reads the eight-byte mask before it rejects the operation, so nothing changes.
  constexpr Bytes kMaskSize = 8;
  constexpr int kNoOperation = -1;
  const Address aligned = address - address.past(kMaskSize);
  if (aligned.null()) return false;
  return syscall(SYS_rt_sigprocmask, kNoOperation, aligned.bits(), nullptr, kMaskSize) == 0 ||
         errno != EFAULT;
}

}  // namespace gpuio
