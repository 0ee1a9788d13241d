#include "store/mapped_writer.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace gpuio {

MappedWriter::MappedWriter(Descriptor& file, Range span, std::byte last)
    : file_(file),
      origin_(round_down(span.begin, sysconf(_SC_PAGESIZE))),
      staging_(SharedMemory::lease(kStaged)) {
  write_plainly({span.end - 1, span.end}, &last);
  const Bytes size = span.end - origin_;
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), origin_);
  if (data != MAP_FAILED) mapping_ = {static_cast<std::byte*>(data), Unmap{size}};
}

// A store that fails does not say why. The same bytes then meet the cause in a plain write.
void MappedWriter::flush() {
  const std::size_t count = std::exchange(count_, 0);
  const Bytes size = std::exchange(staged_, 0);
  const Bytes stored = preadv(staging_->descriptor(), runs_.data(), static_cast<int>(count), 0);
  file_.mark_written();
  if (stored == size) return;
  std::byte* data = staging_->data();
  for (std::size_t i = 0; i < count; ++i) {
    const Bytes begin = origin_ + (static_cast<std::byte*>(runs_[i].iov_base) - mapping_.get());
    data += write_plainly({begin, begin + static_cast<Bytes>(runs_[i].iov_len)}, data);
  }
}

}  // namespace gpuio
