#include "file/neighbours.hpp"

#include <mutex>

#include "support/immortal.hpp"
#include "support/insist.hpp"

namespace gpuio {
namespace {

// A checkpoint is a new file each time. Pinning its buffer again would cost milliseconds, and
// unpinning the old one would wait for the application's kernels.
struct Spare {
  struct Buffer {
    std::unique_ptr<SharedBuffer> memory;
    int sharers = 0;
  };

  Buffer exchange(Buffer other) {
    const std::lock_guard lock(mutex);
    return std::exchange(buffer, std::move(other));
  }

  std::mutex mutex;
  Buffer buffer;
};

void broadcast(const Group& group, void* data, int size) {
  if (group.size() > 1) check_mpi(PMPI_Bcast(data, size, MPI_BYTE, 0, group.comm()));
}

bool on_all(const Group& group, bool value) {
  return group.reduce<1>(MPI_MIN, {value ? 1 : 0})[0] != 0;
}

}  // namespace

Neighbours::Neighbours(const Group& all) : group_(all, Group::OnThisNode{}) {
  insist([&] { leaders_.resize(all.size()); });
  int leader = all.rank();
  broadcast(group_, &leader, sizeof leader);
  check_mpi(PMPI_Allgather(&leader, 1, MPI_INT, leaders_.data(), 1, MPI_INT, all.comm()));
}

Neighbours::~Neighbours() {
  if (buffer_) immortal<Spare>().exchange({std::move(buffer_), group_.size()});
}

void Neighbours::release_spare() { immortal<Spare>().exchange({}); }

// Only if it is the same memory on every rank here, and no other rank has it.
bool Neighbours::adopt_spare(Bytes size) {
  Spare::Buffer spare = immortal<Spare>().exchange({});
  SharedBuffer::Name name = spare.memory ? spare.memory->name() : SharedBuffer::Name{};
  broadcast(group_, name.data(), sizeof name);
  if (!on_all(group_, spare.memory && spare.memory->name() == name &&
                          spare.memory->size() >= size && spare.sharers == group_.size())) {
    return false;
  }
  buffer_ = std::move(spare.memory);
  return true;
}

SharedBuffer* Neighbours::buffer(Bytes size) {
  if (buffer_ && buffer_->size() >= size) return buffer_.get();
  buffer_.reset();
  if (adopt_spare(size)) return buffer_.get();

  size = round_up(size, 64 * kKiB);
  std::optional<Failure> ignored;  // The others must hear of it, and the caller has another way.
  attempt(ignored, [&] {
    if (group_.rank() == 0) buffer_ = SharedBuffer::create(size);
  });
  SharedBuffer::Name name = buffer_ ? buffer_->name() : SharedBuffer::Name{};
  broadcast(group_, name.data(), sizeof name);
  attempt(ignored, [&] {
    if (group_.rank() != 0 && name.front() != '\0') buffer_ = SharedBuffer::attach(name, size);
  });
  const bool shared = on_all(group_, buffer_ != nullptr);
  if (buffer_ && group_.rank() == 0) buffer_->unlink();
  if (!shared) buffer_.reset();
  return buffer_.get();
}

}  // namespace gpuio
