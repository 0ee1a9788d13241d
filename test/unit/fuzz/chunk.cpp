// Stored chunks, whole or damaged, against zlib and the plainest form of the other filters.
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "compress/coder.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"
#include "unit/fuzz/input.hpp"

namespace {

using gpuio::compress::Coder;
using gpuio::compress::Filter;
using gpuio::compress::Pipeline;
using Data = std::vector<uint8_t>;

struct Zlib {
  gpuio::SharedLibrary library = gpuio::SharedLibrary::load("libz.so.1");
  GPUIO_SYMBOL(compress2);
  GPUIO_SYMBOL(uncompress);
};
const Zlib zlib;

Data shuffled(const Data& data, size_t width, bool back) {
  Data result = data;
  const size_t count = data.size() / width;
  for (size_t i = 0; i < count * width; ++i) {
    const size_t other = i % width * count + i / width;
    result[back ? i : other] = data[back ? other : i];
  }
  return result;
}

Data with_checksum(Data data) {
  unsigned low = 0;
  unsigned high = 0;
  for (size_t i = 0; i < data.size(); i += 2) {
    low += data[i] * 256 + (i + 1 < data.size() ? data[i + 1] : 0);
    if (low > 0xffff) low -= 0xffff;
    high += low;
    if (high > 0xffff) high -= 0xffff;
  }
  for (const unsigned byte : {low, low >> 8, high, high >> 8}) data.push_back(byte & 0xff);
  return data;
}

Data forward(const Filter& filter, const Data& data) {
  if (filter.kind == Filter::shuffle) return shuffled(data, filter.parameter, false);
  if (filter.kind == Filter::fletcher32) return with_checksum(data);
  Data result(2 * data.size() + 64);
  uLongf size = result.size();
  REQUIRE(zlib.compress2(result.data(), &size, data.data(), data.size(), filter.parameter) == Z_OK);
  result.resize(size);
  return result;
}

std::optional<Data> backward(const Filter& filter, Data data) {
  if (filter.kind == Filter::shuffle) return shuffled(data, filter.parameter, true);
  if (filter.kind == Filter::fletcher32) {
    if (data.size() < 4) return std::nullopt;
    const Data body(data.begin(), data.end() - 4);
    if (with_checksum(body) == data) return body;
    std::swap(data[body.size()], data[body.size() + 1]);
    std::swap(data[body.size() + 2], data[body.size() + 3]);
    return with_checksum(body) == data ? std::optional(body) : std::nullopt;
  }
  Data result(1 << 18);
  uLongf size = result.size();
  if (zlib.uncompress(result.data(), &size, data.data(), data.size()) != Z_OK) return std::nullopt;
  result.resize(size);
  return result;
}

std::optional<Data> decoded(const Pipeline& pipeline, const Data& stored, uint32_t skipped) {
  std::optional<Data> data = stored;
  for (auto i = pipeline.end() - pipeline.begin(); data && i-- > 0;) {
    if ((skipped >> i & 1) == 0) data = backward(pipeline.begin()[i], *data);
  }
  return data;
}

Pipeline draw_pipeline(fuzz::Input& input) {
  Pipeline pipeline;
  const auto checksum_at = input.between(0, 3);
  const auto width = input.pick({1U, 2U, 3U, 4U, 8U, 20U});
  const auto level = static_cast<unsigned>(input.between(0, 9));
  if (checksum_at == 0) REQUIRE(pipeline.add(Filter::fletcher32, nullptr, 0));
  if (!input.one_in(3)) REQUIRE(pipeline.add(Filter::shuffle, &width, 1));
  if (checksum_at == 1) REQUIRE(pipeline.add(Filter::fletcher32, nullptr, 0));
  REQUIRE(pipeline.add(Filter::deflate, &level, 1));
  if (checksum_at == 2) REQUIRE(pipeline.add(Filter::fletcher32, nullptr, 0));
  return pipeline;
}

// A few are long enough for the fast codecs.
Data draw_chunk(fuzz::Input& input) {
  Data chunk(input.one_in(40) ? input.between(50000, 70000) : input.between(1, 700));
  const auto mask = input.pick<uint8_t>({0, 1, 15, 255});
  const auto constant = input.pick<uint8_t>({0, 255});
  uint32_t state = input.byte();
  for (size_t i = 0; i < chunk.size(); ++i) {
    state = state * 1664525 + 1013904223;
    chunk[i] = constant ^ (state >> 24 & mask >> i % 4 * 2);
  }
  return chunk;
}

void damage(fuzz::Input& input, Data& stored) {
  for (auto times = input.between(0, 2); times > 0; --times) {
    const auto at = input.between(0, static_cast<int64_t>(stored.size()) - 1);
    if (input.one_in(4)) {
      stored.resize(at + input.between(1, 9));
    } else {
      stored[at] = input.byte();
    }
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::Input input(data, size);
  REQUIRE(gpuio::compress::can_run(Filter::deflate));
  const Pipeline pipeline = draw_pipeline(input);
  const Data chunk = draw_chunk(input);
  std::vector<std::byte> room(Coder::room_for(pipeline, chunk.size(), 1));

  Coder encoder(pipeline, chunk.size(), room.data());
  std::memcpy(encoder.elements(), chunk.data(), chunk.size());
  encoder.add();
  Data ours(gpuio::compress::stored_bound(chunk.size()));
  ours.resize(encoder.encode(0, reinterpret_cast<std::byte*>(ours.data())));
  REQUIRE(decoded(pipeline, ours, 0) == chunk);

  uint32_t skipped = input.one_in(4) ? input.byte() : 0;
  Data stored = chunk;
  for (const Filter& filter : pipeline) {
    if ((skipped >> (&filter - pipeline.begin()) & 1) == 0) stored = forward(filter, stored);
  }
  damage(input, stored);
  if (input.one_in(8)) skipped = input.byte();
  const std::optional<Data> expected = decoded(pipeline, stored, skipped);
  Coder decoder(pipeline, chunk.size(), room.data());
  try {
    decoder.decode(reinterpret_cast<const std::byte*>(stored.data()), {stored.size(), skipped});
  } catch (const gpuio::Error&) {
    REQUIRE(!expected || expected->size() != chunk.size());
    return 0;
  }
  // libdeflate accepts some codes that zlib refuses, but the checksum must then be right.
  const Data& right = expected ? *expected : chunk;
  REQUIRE(right.size() == chunk.size());
  REQUIRE(std::memcmp(decoder.elements(), right.data(), right.size()) == 0);
  return 0;
}
