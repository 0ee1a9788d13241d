// A software libcufile. Like the real one it is ordered with no stream. It asks for all that any
// version does: an open driver, O_DIRECT, and the buffer's context current.
#include "mpi/gpu/library.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "fakes/cufile/control.h"
#include "store/cufile_abi.hpp"

namespace softcufile {
namespace {

namespace abi = gpuio::cufile;
using suite::require;

constexpr size_t kBlock = 4096;

struct Registered {
  int direct;
  int buffered;  // For what is not aligned.
  ino_t inode;
};

struct Cuda {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  const SoftgpuControl* control = suite::control_of(library);
  SUITE_SYMBOL(cuCtxGetCurrent);
  SUITE_SYMBOL(cuPointerGetAttributes);
};

std::mutex mutex;
Faults faults;
Report report;
bool is_open = false;
std::list<Registered> files;

const Cuda& cuda() {
  static const Cuda driver;
  return driver;
}

int violation(Code code, const char* rule) {
  ++report.violations;
  std::fprintf(stderr, "software libcufile: %s\n", rule);
  return code;
}

// The end of `files` unless the handle is registered, and its descriptor still open.
std::list<Registered>::iterator find(abi::Handle handle) {
  return std::find_if(files.begin(), files.end(), [&](const Registered& file) {
    struct stat facts {};
    return &file == handle && fstat(file.direct, &facts) == 0 && facts.st_ino == file.inode;
  });
}

int check_memory(CUdeviceptr base, size_t reach) {
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  CUcontext owner = nullptr;
  CUdeviceptr start = 0;
  size_t size = 0;
  std::array<void*, 4> results{&type, &owner, &start, &size};
  cuda().cuPointerGetAttributes(4, attributes.data(), results.data(), base);
  CUcontext current = nullptr;
  cuda().cuCtxGetCurrent(&current);
  if (type != CU_MEMORYTYPE_DEVICE) return violation(kMemoryTypeInvalid, "not device memory");
  if (current == nullptr || current != owner) return violation(kContextMismatch, "wrong context");
  if (base + reach > start + size) return violation(kPointerRangeError, "beyond the allocation");
  return 0;
}

int add(abi::Handle* handle, const abi::Description* description) {
  if (!is_open) return violation(kDriverNotInitialized, "the driver is not open");
  if (handle == nullptr || description == nullptr || description->type != abi::kOpaqueDescriptor ||
      description->operations != nullptr) {
    return violation(kInvalidValue, "a bad description");
  }
  const int number = description->handle.number;
  struct stat facts {};
  if (fstat(number, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return violation(kInvalidFileType, "not a regular file");
  }
  const int flags = fcntl(number, F_GETFL);
  if ((flags & O_DIRECT) == 0) return violation(kDirectIoNotSet, "no O_DIRECT");
  for (const Registered& file : files) {
    if (file.direct == number) return violation(kHandleAlreadyRegistered, "registered twice");
  }
  ++report.registrations;
  if (faults.register_error != 0) return faults.register_error;
  const std::string path = "/proc/self/fd/" + std::to_string(number);
  files.push_back({number, open(path.c_str(), (flags & O_ACCMODE) | O_CLOEXEC), facts.st_ino});
  *handle = &files.back();
  return abi::kSuccess;
}

ssize_t transfer(bool writes, abi::Handle handle, const void* base, size_t size, off_t in_file,
                 off_t from_base) {
  const std::lock_guard lock(mutex);
  const auto file = find(handle);
  if (file == files.end()) return -violation(kHandleNotRegistered, "an unknown or closed file");
  if (in_file < 0 || from_base < 0) return -violation(kInvalidValue, "a negative offset");
  const auto address = reinterpret_cast<CUdeviceptr>(base);
  if (const int code = check_memory(address, from_base + size)) return -code;
  if (++report.transfers == faults.failing_transfer) {
    if (faults.transfer_error >= kDriverNotInitialized) return -faults.transfer_error;
    errno = faults.transfer_error;
    return -1;
  }

  size = std::min<size_t>(size, faults.largest_transfer);
  const bool aligned = size % kBlock == 0 && in_file % kBlock == 0;
  report.unaligned_transfers += aligned ? 0 : 1;
  const int number = aligned ? file->direct : file->buffered;
  const std::unique_ptr<void, decltype(&std::free)> host(
      std::aligned_alloc(kBlock, (size / kBlock + 1) * kBlock), std::free);
  void* device = reinterpret_cast<void*>(address + from_base);
  if (writes && cuda().control->peek(host.get(), device, size) != 0) return -kInternalError;
  const ssize_t moved =
      writes ? pwrite(number, host.get(), size, in_file) : pread(number, host.get(), size, in_file);
  if (moved <= 0) return moved;
  if (!writes && cuda().control->poke(device, host.get(), moved) != 0) return -kInternalError;
  report.bytes += moved;
  return moved;
}

}  // namespace

extern "C" {

// It stands in for the kernel's list of modules too, which a container may not have.
int access(const char* path, int mode) {
  if (std::string(path) != "/proc/modules") return faccessat(AT_FDCWD, path, mode, 0);
  const std::lock_guard lock(softcufile::mutex);
  errno = ENOENT;
  return softcufile::faults.no_proc_modules ? -1 : 0;
}

abi::DriverOpen cuFileDriverOpen;
abi::HandleRegister cuFileHandleRegister;
abi::HandleDeregister cuFileHandleDeregister;
abi::Read cuFileRead;
abi::Write cuFileWrite;

abi::Status cuFileDriverOpen() {
  const std::lock_guard lock(mutex);
  ++report.opens;
  is_open = is_open || faults.open_error == 0;
  return {faults.open_error, CUDA_SUCCESS};
}

abi::Status cuFileHandleRegister(abi::Handle* handle, abi::Description* description) {
  const std::lock_guard lock(mutex);
  return {add(handle, description), CUDA_SUCCESS};
}

void cuFileHandleDeregister(abi::Handle handle) {
  const std::lock_guard lock(mutex);
  const auto file = find(handle);
  if (file == files.end()) {
    violation(kHandleNotRegistered, "an unknown or closed file");
    return;
  }
  close(file->buffered);
  files.erase(file);
}

ssize_t cuFileRead(abi::Handle handle, void* base, size_t size, off_t in_file, off_t from_base) {
  return transfer(false, handle, base, size, in_file, from_base);
}

ssize_t cuFileWrite(abi::Handle handle, const void* base, size_t size, off_t in_file,
                    off_t from_base) {
  return transfer(true, handle, base, size, in_file, from_base);
}
}

}  // namespace softcufile

void softcufile_arm(const softcufile::Faults* faults) {
  const std::lock_guard lock(softcufile::mutex);
  softcufile::faults = *faults;
  softcufile::report = {};
}

softcufile::Report softcufile_report() {
  const std::lock_guard lock(softcufile::mutex);
  softcufile::report.live_handles = static_cast<int64_t>(softcufile::files.size());
  return softcufile::report;
}
