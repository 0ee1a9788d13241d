#include "tools/bench/verify.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

namespace gpuio::bench {
namespace {

void move_pieces(const Job& job, Direction direction, Bytes& buffer, Bytes& file) {
  std::byte* in_file = file.data();
  for (std::size_t call = 0; call < job.calls; ++call) {
    for (const Piece& piece : job.pieces) {
      std::byte* in_buffer = &buffer[call * job.extent + piece.offset];
      if (direction == Direction::kWrite) {
        std::memcpy(in_file, in_buffer, piece.bytes);
      } else {
        std::memcpy(in_buffer, in_file, piece.bytes);
      }
      in_file += piece.bytes;
    }
  }
}

void compare(const std::string& what, const Bytes& actual, const Bytes& expected) {
  if (std::memcmp(actual.data(), expected.data(), expected.size()) == 0) return;
  const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
  throw std::runtime_error("wrong data in the " + what + " at byte " +
                           std::to_string(wrong - actual.begin()));
}

}  // namespace

std::size_t verify(const Job& job, Direction direction, Buffer& buffer, const ScratchFile& file,
                   const std::function<void()>& run) {
  file.randomize_region();
  Bytes expected_file = file.read_region();
  Bytes expected_buffer = buffer.randomize();
  move_pieces(job, direction, expected_buffer, expected_file);

  run();

  compare("file", file.read_region(), expected_file);
  compare("buffer", buffer.contents(), expected_buffer);
  return expected_file.size() + expected_buffer.size();
}

}  // namespace gpuio::bench
