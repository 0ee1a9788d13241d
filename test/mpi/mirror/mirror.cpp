#include "mpi/mirror/mirror.h"

#include <atomic>
#include <fstream>

#include "mpi/harness/exit_status.h"

namespace mirror {
namespace {

// With MPI_BOTTOM a datatype may reach from the heap to the stack, which no device can span.
constexpr MPI_Count kMostGapBytes = MPI_Count{256} << 20;

std::atomic<uint64_t> mirrored{0};

[[gnu::destructor]] void report() {
  const char* path = std::getenv("TEST_MIRROR_REPORT");
  if (path && mirrored > 0) std::ofstream(path, std::ios::app) << mirrored << '\n';
}

// Pointer arithmetic may not start from MPI_BOTTOM or leave its object.
void* displaced(const void* pointer, MPI_Count bytes) {
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

}  // namespace

void start_gpu() {
  if (!suite::find_gpu()) std::exit(suite::status_without_gpu());
}

bool Mirror::suits(const Items& host) {
  if (host.count <= 0 || host.type == MPI_DATATYPE_NULL || host.type == MPI_Datatype{})
    return false;
  const Reach reach = reach_of(host.count, host.type);
  return reach.size > 0 && displaced(host.buffer, reach.low) != nullptr;
}

Mirror::Mirror(Direction direction, const Items& host) : direction_(direction), items_(host) {
  Reach reach = reach_of(host.count, host.type);
  lowest_byte_ = displaced(host.buffer, reach.low);
  if (reach.span != reach.size) {
    device_layout_ = host_layout_ = from_lowest_byte(host.count, host.type);
  }
  if (reach.span - reach.size > kMostGapBytes) {
    device_layout_ = compacted(*host_layout_);
    items_ = {nullptr, 1, *device_layout_};
    reach = reach_of(1, *device_layout_);
  }
  device_ = suite::allocate(suite::Memory::kDevice, reach.span);
  items_.buffer = displaced(device_->data(), -reach.low);
  ++mirrored;

  if (host_layout_) {
    std::vector<char> image(device_->size());
    copy_item(lowest_byte_, *host_layout_, image.data(), *device_layout_);
    device_->upload(0, image.data(), image.size());
  } else {
    device_->upload(0, lowest_byte_, device_->size());
  }
}

void Mirror::finish() const {
  if (direction_ == Direction::kWrite) return;
  if (host_layout_) {
    std::vector<char> image(device_->size());
    device_->download(0, image.data(), image.size());
    copy_item(image.data(), *device_layout_, lowest_byte_, *host_layout_);
  } else {
    device_->download(0, lowest_byte_, device_->size());
  }
}

}  // namespace mirror
