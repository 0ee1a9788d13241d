#include "source/shared_buffer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "support/immortal.hpp"

namespace gpuio {
namespace {

Pages map(int descriptor, Bytes size) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return {data == MAP_FAILED ? nullptr : static_cast<std::byte*>(data), Unmap{size}};
}

}  // namespace

std::unique_ptr<SharedBuffer> SharedBuffer::create(Bytes size) {
  auto buffer = std::make_unique<SharedBuffer>();
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  std::snprintf(buffer->name_.data(), buffer->name_.size(), "/gpuio-%d-%llx", gettid(),
                static_cast<unsigned long long>(now));
  const int descriptor =
      shm_open(buffer->name_.data(), O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return nullptr;
  // Reserving the pages now turns a full /dev/shm into a refusal, rather than a SIGBUS later.
  if (posix_fallocate(descriptor, 0, size) == 0) buffer->pages_ = map(descriptor, size);
  close(descriptor);
  if (buffer->pages_) return buffer;
  buffer->unlink();
  return nullptr;
}

std::unique_ptr<SharedBuffer> SharedBuffer::attach(const Name& name, Bytes size) {
  auto buffer = std::make_unique<SharedBuffer>();
  buffer->name_ = name;
  const int descriptor = shm_open(name.data(), O_RDWR, 0);
  if (descriptor < 0) return nullptr;
  buffer->pages_ = map(descriptor, size);
  close(descriptor);
  return buffer->pages_ ? std::move(buffer) : nullptr;
}

void SharedBuffer::unlink() const { shm_unlink(name_.data()); }

bool SharedBuffer::pin_for(Device* device, Bytes cap) {
  if (device == nullptr) return false;
  if (pinned_ && !pinned_->pinned->intact()) pinned_.reset();
  if (!pinned_) pinned_ = immortal<Pool>().pin_in_place(*device, data(), size(), cap);
  return pinned_ && pinned_->domain == device->traits().pin_domain;
}

}  // namespace gpuio
