#include "tools/info/round_trip.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "tools/bench/buffer.hpp"
#include "tools/info/problem.hpp"

namespace gpuio::info {
namespace {

using bench::Direction;
using Words = std::vector<std::uint64_t>;

// Of each rank. That is several chunks, and enough for direct I/O.
constexpr std::size_t kWords = std::size_t{1} << 19;
constexpr std::size_t kBytes = kWords * sizeof(std::uint64_t);
// Ranks take turns at blocks of this many words in a collective call.
constexpr std::size_t kBlock = 512;

constexpr const char* kDeviceFix = "the GPU fails without gpuio: check its driver and free memory";
constexpr const char* kTransferFix =
    "plain POSIX I/O works here, so try without any GPUIO_ variable or ROMIO_HINTS, and in another "
    "folder; if it still fails, report it with the output of gpuio-info";

std::byte* bytes_of(Words& words) { return reinterpret_cast<std::byte*>(words.data()); }
std::size_t own_start() { return bench::world_rank() * kBytes; }

// What the file should hold where this rank's words go. No word is zero, or like another.
Words words_for(bool interleaved) {
  const std::size_t rank = bench::world_rank();
  const std::size_t ranks = bench::world_size();
  Words words(kWords);
  for (std::size_t i = 0; i < kWords; ++i) {
    const std::size_t place =
        interleaved ? (i / kBlock * ranks + rank) * kBlock + i % kBlock : rank * kWords + i;
    words[i] = (place + 1) * 0x9e3779b97f4a7c15;
  }
  return words;
}

void compare(const Words& found, const Words& expected, const std::string& where) {
  const auto wrong = std::mismatch(found.begin(), found.end(), expected.begin()).first;
  if (wrong == found.end()) return;
  throw std::runtime_error("wrong data in " + where + ", from byte " +
                           std::to_string((wrong - found.begin()) * sizeof *wrong) +
                           " of the rank's part");
}

void interleave(bench::File& file) {
  MPI_Datatype blocks = MPI_DATATYPE_NULL;
  MPI_Type_vector(kWords / kBlock, kBlock, static_cast<int>(kBlock) * bench::world_size(),
                  MPI_DOUBLE, &blocks);
  const bench::Datatype filetype(blocks);
  file.set_view(bench::world_rank() * kBlock * sizeof(double), filetype.get());
}

void transfer(Call call, Direction direction, bench::File& file, std::byte* device) {
  if (call == Call::kNonblocking) {
    bench::wait_for(file.start(direction, own_start(), device, kWords, MPI_DOUBLE));
  } else {
    file.transfer(direction, call == Call::kCollective ? 0 : own_start(), device, kWords,
                  MPI_DOUBLE);
  }
}

}  // namespace

void clear(const TrialFile& trial) {
  Words zeros(kWords);
  trial.transfer(Direction::kWrite, own_start(), bytes_of(zeros), kBytes);
}

void round_trip(Call call, tools::AppGpu& gpu, const TrialFile& trial, bench::File& file) {
  Words sent = words_for(call == Call::kCollective);
  Words found(kWords);
  std::optional<bench::Buffer> source;
  std::optional<bench::Buffer> target;
  together(kDeviceFix, [&] {
    clear(trial);
    source.emplace(&gpu, kBytes).transfer(Direction::kWrite, 0, bytes_of(sent), kBytes);
    target.emplace(&gpu, kBytes).transfer(Direction::kWrite, 0, bytes_of(found), kBytes);
  });
  if (call == Call::kCollective) together(kTransferFix, [&] { interleave(file); });
  together(kTransferFix, [&] { transfer(call, Direction::kWrite, file, source->data()); });
  together(kTransferFix, [&] { file.sync(); });
  together(kTransferFix, [&] {
    trial.transfer(Direction::kRead, own_start(), bytes_of(found), kBytes);
    compare(found, words_for(false), "the file");
  });
  together(kTransferFix, [&] {
    transfer(call, Direction::kRead, file, target->data());
    target->transfer(Direction::kRead, 0, bytes_of(found), kBytes);
    compare(found, sent, "the device's buffer");
  });
}

}  // namespace gpuio::info
