#include "frontend/common/host_copy.hpp"

#include <algorithm>

#include "frontend/common/rounds.hpp"

namespace gpuio::wrapper {
namespace {

constexpr Index kWindow = Index{512} << 10;  // It stays in the CPU's cache.
constexpr Elements kBytes{1, 1};

}  // namespace

// A program may post a million small requests, so this plans no rounds.
bool copy_to_host(const LibraryFile& file, const HostElements& part, int failed) {
  const Elements& elements = *part.elements;
  const Index most = kWindow / elements.width;
  const auto size = static_cast<int64_t>(part.count * elements.width);
  std::vector<int64_t> ends;
  for (Index done = 0; part.count > most && done < part.count; done += most)
    ends.push_back(std::min(static_cast<int64_t>((done + most) * elements.width), size));
  Index done = 0;
  const auto keep = [&](std::byte* window) {
    const Index count = std::min(most, part.count - done);
    if (!elements.encode(window, part.host + done * elements.encoded_width(), count)) return false;
    done += count;
    return true;
  };
  if (size == 0) return true;
  file.stage({GPUIO_WRITE, part.memory->handle(), ends.empty() ? &size : ends.data(),
              std::max<size_t>(ends.size(), 1), 0},
             failed, keep);
  return done == part.count;
}

void copy_from_host(const LibraryFile& file, const std::vector<HostElements>& parts, int failed) {
  // The rounds only move bytes: decoding on the way from the copies saves a pass over them.
  Rounds rounds(file, {GPUIO_READ, false, true, failed});
  rounds.limit_windows(kWindow);
  const auto plan = [&] {
    for (size_t i = 0; i < parts.size(); ++i) {
      const Index size = parts[i].count * parts[i].elements->width;
      for (Index done = 0; done < size; done += kWindow)
        rounds.add(i, *parts[i].memory, kBytes, Range{done, std::min(kWindow, size - done)});
    }
  };
  rounds.run(plan, [&](const Round& round) {
    for (const Round::Piece& piece : round) {
      const HostElements& part = parts[piece.owner];
      const Elements& elements = *part.elements;
      const Index first = piece.index * kWindow / elements.width;
      elements.decode(part.host + first * elements.encoded_width(), piece.data,
                      piece.count / elements.width);
    }
    return std::optional<Failure>();
  });
}

HostCopy::HostCopy(const void* address, size_t size, int failed)
    : address_(address), size_(size), failed_(failed) {
  if (!on_device(address)) return;
  memory_.emplace(address, size);
  host_.resize(std::max<size_t>(size, 1));
  // Before a read too, which may leave some of the bytes alone.
  copy_to_host({}, {&*memory_, &kBytes, size_, host_.data()}, failed_);
}

void HostCopy::copy_back() {
  if (memory_) copy_from_host({}, {{&*memory_, &kBytes, size_, host_.data()}}, failed_);
}

int through_host(gpuio_direction direction, const void* address, size_t size, int failed,
                 FunctionRef<int(void*)> with) {
  HostCopy copy(address, size, failed);
  const int status = with(copy.data());
  if (direction == GPUIO_READ && moved(status)) copy.copy_back();
  return status;
}

}  // namespace gpuio::wrapper
