#include "compress/coder.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace gpuio::compress {
namespace {

constexpr size_t kChecksum = 4;

size_t stride_for(size_t chunk_bytes) { return (chunk_bytes + kChecksum + 63) / 64 * 64; }

// The first byte of every element, then the second of every one, and so on; or the way back. Loops
// of a fixed length over a local array are what compilers vectorize. Returns the elements done.
template <bool kBack, size_t kWidth>
size_t shuffle_blocks(const std::byte* from, std::byte* to, size_t count) {
  constexpr size_t kBlock = 64;
  size_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
    std::array<uint8_t, kBlock * kWidth> elements;
    std::array<std::array<uint8_t, kBlock>, kWidth> planes;
    if (!kBack) std::memcpy(elements.data(), from + done * kWidth, sizeof elements);
    for (size_t p = 0; kBack && p < kWidth; ++p)
      std::memcpy(planes[p].data(), from + p * count + done, kBlock);
    for (size_t i = 0; i < kBlock; ++i) {
#pragma GCC unroll 8
      for (size_t p = 0; p < kWidth; ++p) {
        if (kBack) elements[i * kWidth + p] = planes[p][i];
        if (!kBack) planes[p][i] = elements[i * kWidth + p];
      }
    }
    if (kBack) std::memcpy(to + done * kWidth, elements.data(), sizeof elements);
    for (size_t p = 0; !kBack && p < kWidth; ++p)
      std::memcpy(to + p * count + done, planes[p].data(), kBlock);
  }
  return done;
}

template <bool kBack>
void shuffle(size_t width, Input in, std::byte* to) {
  const size_t count = width > 1 ? in.size / width : 0;
  size_t done = 0;
  if (width == 2) done = shuffle_blocks<kBack, 2>(in.data, to, count);
  if (width == 4) done = shuffle_blocks<kBack, 4>(in.data, to, count);
  if (width == 8) done = shuffle_blocks<kBack, 8>(in.data, to, count);
  for (size_t p = 0; done < count && p < width; ++p) {
    for (size_t i = done; i < count; ++i)
      to[kBack ? i * width + p : p * count + i] = in.data[kBack ? p * count + i : i * width + p];
  }
  std::memcpy(to + count * width, in.data + count * width, in.size - count * width);
}

// HDF5's: of big-endian words, and a sum is zero only if all of them are.
uint32_t fletcher32(Input in) {
  constexpr size_t kWithoutOverflow = 1 << 20;
  const auto fold = [](uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 0xffff + 1; };
  const auto* bytes = reinterpret_cast<const uint8_t*>(in.data);
  uint64_t low = 0;
  uint64_t high = 0;
  for (size_t at = 0; at < in.size; low = fold(low), high = fold(high)) {
    const size_t end = std::min(in.size, at + kWithoutOverflow);
    for (; at + 1 < end; at += 2) high += low += bytes[at] << 8 | bytes[at + 1];
    if (at < end) high += low += bytes[at++] << 8;
  }
  return static_cast<uint32_t>(high << 16 | low);
}

size_t append_checksum(std::byte* data, size_t size) {
  const uint32_t sum = fletcher32({data, size});
  for (size_t i = 0; i < kChecksum; ++i) data[size + i] = std::byte(sum >> 8 * i);
  return size + kChecksum;
}

[[noreturn]] void throw_damaged(const char* how) {
  throw Error(Cause::io, std::string("a compressed chunk is damaged: ") + how);
}

Input without_checksum(Input in) {
  if (in.size < kChecksum) throw_damaged("it is too short to have a checksum");
  in.size -= kChecksum;
  uint32_t stored = 0;
  for (size_t i = 0; i < kChecksum; ++i)
    stored |= std::to_integer<uint32_t>(in.data[in.size + i]) << 8 * i;
  const uint32_t sum = fletcher32(in);
  // HDF5 before 1.6.3 summed the words in the CPU's byte order, and its files are still read.
  const uint32_t swapped = (sum & 0x00ff00ff) << 8 | (sum >> 8 & 0x00ff00ff);
  if (stored != sum && stored != swapped) throw_damaged("its Fletcher32 checksum is wrong");
  return in;
}

}  // namespace

size_t Coder::room_for(const Pipeline& pipeline, size_t chunk_bytes, size_t chunks) {
  return (chunks + (pipeline.find(Filter::shuffle) != nullptr ? 1 : 0)) * stride_for(chunk_bytes);
}

Coder::Coder(const Pipeline& pipeline, size_t chunk_bytes, std::byte* room)
    : pipeline_(pipeline),
      shuffle_(pipeline.find(Filter::shuffle)),
      size_(chunk_bytes),
      stride_(stride_for(size_)),
      spare_(shuffle_ != nullptr ? 1 : 0),
      room_(room) {}

std::byte* Coder::elements() const { return shuffle_ != nullptr ? unshuffled() : next(); }

void Coder::decode(const std::byte* data, Stored stored) {
  const size_t most = size_ + kChecksum;
  Input in{data, stored.size};
  for (const Filter* filter = pipeline_.end(); filter-- != pipeline_.begin();) {
    if ((stored.skipped >> (filter - pipeline_.begin()) & 1) != 0) continue;
    if (filter->kind == Filter::fletcher32) {
      in = without_checksum(in);
    } else if (filter->kind == Filter::shuffle) {
      if (in.size > most) throw_damaged("it has the wrong size");
      shuffle<true>(filter->parameter, in, unshuffled());
      in.data = unshuffled();
    } else {
      const Output out{next(), most};
      in = {out.data,
            filter->kind == Filter::zstd ? codecs_.unzstd(in, out) : codecs_.inflate(in, out)};
      if (in.size == 0) throw_damaged("it does not decompress to the size of a chunk");
    }
  }
  if (in.size != size_) throw_damaged("it has the wrong size");
  if (in.data != elements()) std::memcpy(elements(), in.data, size_);
}

void Coder::add() {
  std::byte* data = elements();
  size_t size = size_;
  for (const Filter* filter = pipeline_.begin(); !filter->compresses(); ++filter) {
    if (filter->kind == Filter::fletcher32) {
      size = append_checksum(data, size);
    } else {
      shuffle<false>(filter->parameter, {data, size}, next());
      data = next();
    }
  }
  added_.push_back({data, size});
}

size_t Coder::encode(size_t index, std::byte* out) {
  const Filter& filter = *pipeline_.compressor();
  const Output room{out, stored_bound(size_) - kChecksum};
  if (filter.kind == Filter::deflate && !deflater_)
    deflater_.emplace(codecs_, filter.parameter, added_, shuffle_ ? shuffle_->parameter : 1);
  const size_t size = deflater_ ? deflater_->deflate(added_[index], room)
                                : codecs_.zstd(filter.parameter, added_[index], room);
  if (size == 0) throw Error(Cause::internal, "a codec has failed to compress a chunk");
  return &filter + 1 == pipeline_.end() ? size : append_checksum(out, size);
}

}  // namespace gpuio::compress
