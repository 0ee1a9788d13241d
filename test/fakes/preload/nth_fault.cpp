// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include "fakes/preload/nth_fault.h"

#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <new>

#include "fakes/preload/interpose.h"

namespace {

// The code of the libraries with a name. Asking dladdr at each allocation would take far longer.
class Code {
 public:
  explicit Code(const char* name) : name_(name) { dl_iterate_phdr(add, this); }

  bool has(const void* address) const {
    const auto at = reinterpret_cast<uintptr_t>(address);
    for (size_t i = 0; i < count_; ++i) {
      if (at - segments_[i].begin < segments_[i].size) return true;
    }
    return false;
  }

 private:
  static int add(dl_phdr_info* library, size_t, void* state) {
    auto& code = *static_cast<Code*>(state);
    if (std::strstr(library->dlpi_name, code.name_) == nullptr) return 0;
    for (int i = 0; i < library->dlpi_phnum; ++i) {
      const auto& header = library->dlpi_phdr[i];
      if (header.p_type != PT_LOAD || (header.p_flags & PF_X) == 0) continue;
      code.segments_.at(code.count_++) = {library->dlpi_addr + header.p_vaddr, header.p_memsz};
    }
    return 0;
  }

  struct Segment {
    uintptr_t begin;
    uintptr_t size;
  };
  const char* name_;
  std::array<Segment, 8> segments_{};
  size_t count_ = 0;
};

// Strings and threads are made inside the C++ library, so its frames are passed over.
bool for_gpuio(const void* caller) {
  static const Code gpuio("/libgpuio");
  static const Code standard("/libstdc++");
  if (!standard.has(caller)) return gpuio.has(caller);
  std::array<void*, 16> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  int at = 0;
  while (at < depth && frames[at] != caller) ++at;
  while (at < depth && standard.has(frames[at])) ++at;
  return at < depth && gpuio.has(frames[at]);
}

std::atomic<NthFault> armed{NthFault::kNone};
std::atomic<int64_t> calls_left{0};
std::atomic<const char*> failed{nullptr};
std::atomic<bool> failed_in_mpi{false};
std::atomic<uint64_t> allocations{0};
std::atomic<uint64_t> allocated_bytes{0};
std::atomic<dev_t> file_device{0};
std::atomic<ino_t> file_inode{0};

bool is_due(const char* name, bool in_mpi = false) {
  const int64_t left = --calls_left;
  if (left == 0) {
    failed = name;
    failed_in_mpi = in_mpi;
  }
  return left == 0 || (left < 0 && armed == NthFault::kAllAllocations);
}

bool is_allocation_of_gpuio(const void* caller) {
  return (armed == NthFault::kAllocation || armed == NthFault::kAllAllocations) &&
         for_gpuio(caller);
}

bool allocation_fails(const char* name, const void* caller) {
  if (!is_allocation_of_gpuio(caller) || !is_due(name)) return false;
  errno = ENOMEM;
  return true;
}

enum Signals { kIgnored, kInterrupt };

bool operation_fails(const char* name, Signals signals, const void* caller) {
  const bool interrupts = armed == NthFault::kInterruption && signals == kInterrupt;
  if (!(interrupts || armed == NthFault::kFileError) || !for_gpuio(caller) || !is_due(name))
    return false;
  errno = interrupts ? EINTR : EIO;
  return true;
}

bool is_the_file(int descriptor) {
  struct stat facts {};
  return syscall(SYS_fstat, descriptor, &facts) == 0 && facts.st_dev == file_device &&
         facts.st_ino == file_inode;
}

// May shorten the transfer instead.
bool transfer_fails(const char* name, int error, int descriptor, size_t& size, const void* caller) {
  const NthFault fault = armed;
  if (fault < NthFault::kFileError || (fault == NthFault::kShortTransfer && size < 3)) return false;
  const bool in_mpi = !for_gpuio(caller);
  if ((in_mpi && !is_the_file(descriptor)) || !is_due(name, in_mpi)) return false;
  if (fault == NthFault::kShortTransfer) {
    size /= 3;
    return false;
  }
  errno = fault == NthFault::kInterruption ? EINTR : error;
  return true;
}

}  // namespace

#define CALLER __builtin_return_address(0)

#define NTH_FAULT_OPERATION(name, signals, parameters, ...)                                \
  int name parameters {                                                                    \
    static const auto next = reinterpret_cast<int(*) parameters>(dlsym(RTLD_NEXT, #name)); \
    return operation_fails(#name, signals, CALLER) ? -1 : next(__VA_ARGS__);               \
  }

#define NTH_FAULT_TRANSFER(name, error, parameters, ...)                                           \
  ssize_t name parameters {                                                                        \
    static const auto next = reinterpret_cast<ssize_t(*) parameters>(dlsym(RTLD_NEXT, #name));     \
    return transfer_fails(#name, error, descriptor, size, CALLER) ? -1                             \
                                                                  : next(descriptor, __VA_ARGS__); \
  }

extern "C" {

// operator new under its mangled name, which is how the next one is found.
void* plain_new(size_t bytes) __asm__("_Znwm");
void* plain_new(size_t bytes) {
  static const auto next = reinterpret_cast<void* (*)(size_t)>(dlsym(RTLD_NEXT, "_Znwm"));
  if (is_allocation_of_gpuio(CALLER)) {
    ++allocations;
    allocated_bytes += bytes;
    if (is_due("operator new")) throw std::bad_alloc();
  }
  return next(bytes);
}

// Straight to the kernel, since dlsym may itself map memory.
void* mmap(void* address, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
  if (allocation_fails("mmap", CALLER)) return MAP_FAILED;
  return reinterpret_cast<void*>(
      syscall(SYS_mmap, address, bytes, protection, flags, descriptor, offset));
}

int shm_open(const char* name, int flags, mode_t mode) {
  PRELOAD_NEXT(shm_open);
  return allocation_fails("shm_open", CALLER) ? -1 : next(name, flags, mode);
}

int posix_fallocate(int descriptor, off_t at, off_t size) {
  PRELOAD_NEXT(posix_fallocate);
  return allocation_fails("posix_fallocate", CALLER) ? ENOSPC : next(descriptor, at, size);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) {
  PRELOAD_NEXT(pthread_create);
  return allocation_fails("pthread_create", CALLER) ? EAGAIN
                                                    : next(thread, attributes, body, argument);
}

NTH_FAULT_OPERATION(stat, kIgnored, (const char* path, struct stat* facts), path, facts)
NTH_FAULT_OPERATION(fstat, kIgnored, (int descriptor, struct stat* facts), descriptor, facts)
NTH_FAULT_OPERATION(fstatfs, kIgnored, (int descriptor, struct statfs* facts), descriptor, facts)
NTH_FAULT_OPERATION(fsync, kInterrupt, (int descriptor), descriptor)
NTH_FAULT_OPERATION(fallocate, kInterrupt, (int descriptor, int mode, off_t at, off_t size),
                    descriptor, mode, at, size)

NTH_FAULT_TRANSFER(read, EIO, (int descriptor, void* data, size_t size), data, size)
NTH_FAULT_TRANSFER(write, ENOSPC, (int descriptor, const void* data, size_t size), data, size)
NTH_FAULT_TRANSFER(pread, EIO, (int descriptor, void* data, size_t size, off_t at), data, size, at)
NTH_FAULT_TRANSFER(pwrite, ENOSPC, (int descriptor, const void* data, size_t size, off_t at), data,
                   size, at)

int open(const char* path, int flags, ...) {
  PRELOAD_NEXT(open);
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return operation_fails("open", kInterrupt, CALLER) ? -1 : next(path, flags, mode);
}

int close(int descriptor) {
  PRELOAD_NEXT(close);
  const bool fails = armed == NthFault::kCloseError && is_the_file(descriptor) &&
                     is_due("close", !for_gpuio(CALLER));
  const int result = next(descriptor);
  if (fails) errno = EIO;
  return fails ? -1 : result;
}

int flock(int descriptor, int operation) {
  PRELOAD_NEXT(flock);
  if (operation != LOCK_UN && operation_fails("flock", kInterrupt, CALLER)) return -1;
  return next(descriptor, operation);
}

int fcntl(int descriptor, int command, ...) {
  PRELOAD_NEXT(fcntl);
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const bool waits = command == F_OFD_SETLKW;
  const bool unlocks = waits && static_cast<struct flock*>(argument)->l_type == F_UNLCK;
  if (!unlocks && operation_fails("fcntl", waits ? kInterrupt : kIgnored, CALLER)) return -1;
  return next(descriptor, command, argument);
}

void nth_fault_arm(NthFault fault, uint64_t nth, const char* path) {
  // The first backtrace loads a library, which must not happen inside an allocation.
  void* frame = nullptr;
  backtrace(&frame, 1);
  struct stat facts {};
  if (path != nullptr) stat(path, &facts);
  file_device = facts.st_dev;
  file_inode = facts.st_ino;
  failed = nullptr;
  failed_in_mpi = false;
  allocations = allocated_bytes = 0;
  calls_left = static_cast<int64_t>(nth);
  armed = fault;
}

NthFaultReport nth_fault_disarm() {
  armed = NthFault::kNone;
  return {failed, failed_in_mpi, allocations, allocated_bytes};
}
}
