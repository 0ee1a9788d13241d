#include "store/mapped_writer.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace gpuio {
namespace {

// The page cache may hold the file in folios so large. Mapped whole, each takes one fault; mapped
// in part, each page takes one that goes over all of the folio.
constexpr Bytes kHugePage = 2 * kMiB;

}  // namespace

MappedWriter::MappedWriter(Descriptor& file, Range span, std::byte last)
    : file_(file),
      origin_(round_down(span.begin, kHugePage)),
      staging_(SharedMemory::lease(kStaged, SharedMemory::Kind::descriptor)) {
  write_plainly({span.end - 1, span.end}, &last);
  const Bytes size = round_up(span.end, kHugePage) - origin_;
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
