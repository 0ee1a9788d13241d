#include "memory/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <list>
#include <string>

#include "support/function_ref.hpp"
#include "support/immortal.hpp"

namespace gpuio {
namespace {

Pages map(int descriptor, Bytes size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return {data == MAP_FAILED ? nullptr : static_cast<std::byte*>(data), Unmap{size}};
}

// `ulimit -f` covers this memory too, and the kernel enforces it with a signal.
bool within_file_size_limit(Bytes size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(size) <= limit.rlim_cur;
}

std::string path_of(const SharedMemory::Name& name) {
  return "/proc/" + std::to_string(name[0]) + "/fd/" + std::to_string(name[1]);
}

// In another IPC namespace a segment's number may be any other's, so a random key follows its
// bytes.
constexpr Bytes kKeySize = sizeof(Bytes);

Pages map_segment(int segment, Bytes size) {
  shmid_ds info{};
  if (shmctl(segment, IPC_STAT, &info) != 0 ||
      static_cast<Bytes>(info.shm_segsz) != size + kKeySize)
    return {};
  void* data = shmat(segment, nullptr, 0);
  return {data == MAP_FAILED ? nullptr : static_cast<std::byte*>(data), Unmap{size + kKeySize}};
}

std::atomic<SharedMemory::Kind> kind_for_neighbours{SharedMemory::Kind::descriptor};

// The most recently used come first.
template <std::size_t kMost>
struct Kept {
  using Pointer = SharedMemory::Pointer;

  Pointer find(FunctionRef<bool(const Pointer&)> suits, FunctionRef<Pointer()> make) {
    std::list<Pointer> dropped;  // Unpinned outside the lock.
    const std::lock_guard lock(mutex);
    const auto found = std::find_if(all.begin(), all.end(), suits);
    if (found != all.end()) {
      all.splice(all.begin(), all, found);
    } else if (Pointer made = make()) {
      all.push_front(std::move(made));
    } else {
      return nullptr;
    }
    if (all.size() > kMost) dropped.splice(dropped.end(), all, std::prev(all.end()));
    return all.front();
  }

  void clear() {
    const std::lock_guard lock(mutex);
    all.clear();
  }

  std::mutex mutex;
  std::list<Pointer> all;
};
using Own = Kept<4>;
using Others = Kept<16>;

}  // namespace

SharedMemory::Pointer SharedMemory::create(Bytes size, Kind kind) {
  auto memory = std::make_shared<SharedMemory>();
  if (kind == Kind::segment) {
    // Linux lets others attach a segment that has been removed, until its last user has gone.
    const int segment = shmget(IPC_PRIVATE, size + kKeySize, S_IRUSR | S_IWUSR);
    memory->pages_ = map_segment(segment, size);
    shmctl(segment, IPC_RMID, nullptr);
    if (!memory->pages_ || getentropy(memory->data() + size, kKeySize) != 0) return nullptr;
    memory->name_ = {0, segment, 0, size};
    std::memcpy(&memory->name_[2], memory->data() + size, kKeySize);
    return memory;
  }
  if (!within_file_size_limit(size)) return nullptr;
  const int descriptor = memory->descriptor_ = memfd_create("gpuio", MFD_CLOEXEC);
  struct stat info {};
  // Reserving the pages now turns a lack of memory into a refusal, rather than a SIGBUS later.
  if (descriptor < 0 || fstat(descriptor, &info) != 0 || posix_fallocate(descriptor, 0, size) != 0)
    return nullptr;
  memory->name_ = {getpid(), descriptor, static_cast<Bytes>(info.st_ino), size};
  memory->pages_ = map(descriptor, size);
  return memory->pages_ ? memory : nullptr;
}

// In another PID namespace the path may lead to any file, and closing one drops its locks.
bool SharedMemory::is_hidden(const Name& name) {
  const auto [process, number, inode, size] = name;
  struct stat info {};
  return process != 0 &&
         (stat(path_of(name).c_str(), &info) != 0 || static_cast<Bytes>(info.st_ino) != inode ||
          info.st_size != size || info.st_nlink != 0);
}

SharedMemory::Pointer SharedMemory::attach(const Name& name) {
  const auto [process, number, key, size] = name;
  if (size == 0 || is_hidden(name)) return nullptr;
  auto memory = std::make_shared<SharedMemory>();
  memory->name_ = name;
  if (memory->kind() == Kind::segment) {
    memory->pages_ = map_segment(static_cast<int>(number), size);
    return memory->pages_ && std::memcmp(memory->data() + size, &key, kKeySize) == 0 ? memory
                                                                                     : nullptr;
  }
  memory->descriptor_ = open(path_of(name).c_str(), O_RDWR | O_CLOEXEC);
  if (memory->descriptor_ >= 0) memory->pages_ = map(memory->descriptor_, size);
  memory->close_descriptor();
  return memory->pages_ ? memory : nullptr;
}

void SharedMemory::lease_segments() { kind_for_neighbours = Kind::segment; }

SharedMemory::Pointer SharedMemory::lease(Bytes size, std::optional<Kind> wanted) {
  size = round_up(size, size < kMiB ? 256 * kKiB : kMiB);
  const Kind kind = wanted.value_or(kind_for_neighbours);
  return immortal<Own>().find(
      [&](const Pointer& kept) {
        return kept.use_count() == 1 && kept->size() >= size && kept->kind() == kind;
      },
      [&] { return create(size, kind); });
}

SharedMemory::Pointer SharedMemory::attach_and_keep(const Name& name) {
  return immortal<Others>().find([&](const Pointer& kept) { return kept->name() == name; },
                                 [&] { return attach(name); });
}

void SharedMemory::release_kept() {
  immortal<Own>().clear();
  immortal<Others>().clear();
}

void SharedMemory::close_descriptor() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

bool SharedMemory::pin_for(Device* device, Bytes cap) {
  if (device == nullptr) return false;
  const std::lock_guard lock(pinning_);
  if (pinned_ && !pinned_->pinned->intact()) pinned_.reset();
  if (!pinned_) pinned_ = immortal<Pool>().pin_in_place(*device, data(), size(), cap);
  return pinned_ && pinned_->domain == device->traits().pin_domain;
}

}  // namespace gpuio
