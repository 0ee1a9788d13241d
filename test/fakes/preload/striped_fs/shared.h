// Memory that all processes of a model share, through a hidden file. It starts as zeros.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_SHARED_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_SHARED_H_

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace striped_fs {

template <class Data>
class Shared {
 public:
  // One process at a time runs `join`. The system calls are raw, to go around the model.
  template <class Join>
  Shared(const std::string& path, const Join& join) {
    const auto file = static_cast<int>(
        syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    void* memory = file < 0 || ftruncate(file, sizeof(Data)) != 0
                       ? MAP_FAILED
                       : mmap(nullptr, sizeof(Data), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
    data_ = static_cast<Data*>(memory);
    while (syscall(SYS_flock, file, LOCK_EX) != 0 && errno == EINTR) {
    }
    join(*data_);
    syscall(SYS_flock, file, LOCK_UN);
    syscall(SYS_close, file);
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { munmap(data_, sizeof(Data)); }

  Data& operator*() const { return *data_; }
  Data* operator->() const { return data_; }

 private:
  Data* data_;
};

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_SHARED_H_
