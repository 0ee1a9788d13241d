#include "mpi/harness/bytes.h"

#include <cstring>
#include <random>

namespace suite {

Bytes noise(size_t size, uint64_t seed) {
  Bytes bytes(size + sizeof(uint64_t));
  std::mt19937_64 engine(seed);
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    const uint64_t word = engine();
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

std::string difference(const Bytes& actual, const Bytes& expected) {
  using std::to_string;
  if (actual == expected) return "";
  if (actual.size() != expected.size()) {
    return to_string(actual.size()) + " bytes instead of " + to_string(expected.size());
  }
  size_t wrong = 0;
  size_t first = 0;
  for (size_t at = 0; at < actual.size(); ++at) {
    if (actual[at] != expected[at] && wrong++ == 0) first = at;
  }
  return to_string(wrong) + " of " + to_string(actual.size()) + " bytes differ; byte " +
         to_string(first) + " is " + to_string(actual[first]) + " instead of " +
         to_string(expected[first]);
}

std::unique_ptr<Buffer> buffer_holding(const Bytes& bytes, Memory memory) {
  auto buffer = allocate(memory, bytes.size());
  buffer->upload(0, bytes.data(), bytes.size());
  return buffer;
}

Bytes contents(const Buffer& buffer) {
  Bytes bytes(buffer.size());
  buffer.download(0, bytes.data(), bytes.size());
  return bytes;
}

}  // namespace suite
