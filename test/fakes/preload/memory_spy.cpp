#include "fakes/preload/memory_spy.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "fakes/preload/interpose.h"

namespace {

constexpr size_t kLargeBlock = 65536;

std::atomic<uint64_t> buffers{0};
std::atomic<bool> refusing{false};

}  // namespace

extern "C" {

// Straight to the kernel, since dlsym may itself map memory.
void* mmap(void* address, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
  if (is_in_gpuio(__builtin_return_address(0))) {
    ++buffers;
    if (refusing && (flags & MAP_SHARED) != 0) {
      errno = ENOMEM;
      return MAP_FAILED;
    }
  }
  return reinterpret_cast<void*>(
      syscall(SYS_mmap, address, bytes, protection, flags, descriptor, offset));
}

// operator new under its mangled name, which is how the next one is found.
void* plain_new(size_t bytes) __asm__("_Znwm");
void* plain_new(size_t bytes) {
  static const auto next = reinterpret_cast<void* (*)(size_t)>(dlsym(RTLD_NEXT, "_Znwm"));
  if (bytes >= kLargeBlock && is_in_gpuio(__builtin_return_address(0))) ++buffers;
  return next(bytes);
}

uint64_t memory_spy_buffers() { return buffers.exchange(0); }
void memory_spy_refuse_sharing(bool refuse) { refusing = refuse; }
}
