#include "mpi/direct/trial.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"

namespace suite {
namespace {

// The buffer's first and last bytes are not the call's, which also leaves its address unaligned.
constexpr int kMargin = 3;

Bytes image_of(const Trial& trial, int owner) {
  return noise(trial.bytes + 2 * kMargin, 1 + owner);
}

int64_t offset_of(const Trial& trial, int owner) {
  return trial.start + int64_t{trial.bytes} * owner;
}

Outcome attempt(const Trial& trial, const Scratch& scratch, MPI_File file, const Buffer& buffer) {
  const Call& call = call_named(trial.call);
  seek_for(call, file, offset_of(trial, rank()));
  if (trial.before) trial.before(file, scratch);
  const Outcome outcome = perform(
      call, {file, offset_of(trial, rank()), buffer.data() + kMargin, trial.bytes, MPI_BYTE});
  if (trial.after) trial.after(file);
  return outcome;
}

}  // namespace

Summary Trial::run() const {
  SCOPED_TRACE(call + " of " + std::to_string(bytes) + " at " + std::to_string(start));
  const bool writes = call_named(call).writes;
  const int64_t end = offset_of(*this, ranks());
  Bytes in_file = noise(file_size.value_or(end + 100), 0);
  Bytes in_memory = image_of(*this, rank());
  const Scratch scratch(in_file);
  const auto buffer = buffer_holding(in_memory, memory);
  File file(scratch, with_summary(hints), writes ? MPI_MODE_RDWR : MPI_MODE_RDONLY);
  const Outcome outcome = attempt(*this, scratch, file, *buffer);
  Summary summary([&] { file.close(); });

  int64_t moved = bytes;
  if (writes) {
    in_file.resize(std::max<size_t>(in_file.size(), end));
    for (int owner = 0; owner < ranks(); ++owner) {
      std::copy_n(&image_of(*this, owner)[kMargin], bytes, &in_file[offset_of(*this, owner)]);
    }
  } else {
    const int64_t offset = offset_of(*this, rank());
    moved = std::clamp<int64_t>(static_cast<int64_t>(in_file.size()) - offset, 0, bytes);
    if (moved > 0) std::copy_n(&in_file[offset], moved, &in_memory[kMargin]);
  }
  EXPECT_MPI_SUCCESS(outcome.error);
  EXPECT_EQ(outcome.bytes(), moved);
  EXPECT_BYTES(scratch.contents(), in_file);
  Bytes held = contents(*buffer);
  held.resize(in_memory.size());
  EXPECT_BYTES(held, in_memory);
  return summary;
}

int Trial::failure() const {
  const Scratch scratch(Bytes(offset_of(*this, ranks())));
  const auto buffer = allocate(memory, bytes + 2 * kMargin);
  const File file(scratch, hints);
  return error_class(attempt(*this, scratch, file, *buffer).error);
}

int64_t Trial::aligned_bytes(int64_t end) const {
  const int64_t page = sysconf(_SC_PAGESIZE);
  int64_t pages = 0;
  for (int owner = 0; owner < ranks(); ++owner) {
    const int64_t first = (offset_of(*this, owner) + page - 1) / page;
    pages += std::max<int64_t>(0, std::min(offset_of(*this, owner + 1), end) / page - first);
  }
  return pages * page;
}

std::string why_no_direct_io() {
  static const std::string why = []() -> std::string {
    const Scratch scratch;
    const int number = open(scratch.path().c_str(), O_RDWR | O_DIRECT);
    if (number >= 0) close(number);
    if (on_any_rank(number < 0)) return "TMPDIR refuses O_DIRECT";
    Trial trial{{{"gpuio_direct", "true"}}};
    trial.bytes = 128 * kKiB;
    return trial.run().says("only the MPI may use") ? "TMPDIR is not known to be POSIX" : "";
  }();
  return why;
}

Summary expect_after_kernel(const Hints& hints, const std::string& call) {
  constexpr int kFromKernel = 2;
  constexpr int kInFile = 3;
  const auto buffer = buffer_holding(Bytes(kMiB, 1));
  const Scratch scratch(Bytes(size_t{kMiB} * ranks(), kInFile));
  File file(scratch, with_summary(hints));
  gpu().fill_later(Stream::kDefault, *buffer, kFromKernel, 100'000);
  EXPECT_MPI_SUCCESS(
      perform(call_named(call), {file, MPI_Offset{kMiB} * rank(), buffer->data(), kMiB, MPI_BYTE})
          .error);
  gpu().finish_fills();
  Summary summary([&] { file.close(); });
  const int expected = call_named(call).writes ? kFromKernel : kInFile;
  EXPECT_BYTES(contents(*buffer), Bytes(kMiB, expected));
  EXPECT_BYTES(scratch.contents(), Bytes(size_t{kMiB} * ranks(), expected));
  return summary;
}

}  // namespace suite
