#include "compress/deflate.hpp"

#include <algorithm>
#include <cstring>

namespace gpuio::compress {
namespace {

// zlib takes as long over a 32nd of the data as ISA-L does over a third.
constexpr size_t kSampledShare = 32;
constexpr size_t kLeastSampled = 16 << 10;
constexpr size_t kMostSampled = 256 << 10;
constexpr size_t kSample = 16 << 10;
// zlib makes a block or two of such a chunk, so its planes stay together, and it is sampled whole.
constexpr size_t kSmallChunk = 32 << 10;
constexpr size_t kMostPlanes = 16;

constexpr size_t kWindow = 32 << 10;  // Deflate's.
constexpr size_t kProbes = 4;         // Of a sample.
constexpr size_t kProbe = 32;

// The promise is 5%. The rest is for what the samples miss.
constexpr double kMostExcess = 1.03;
// They miss more where ISA-L stands in for a level that searches the whole window.
constexpr std::array kMostExcessOfIsal{1.0, 1.03, 1.03, 1.015, 1.015, 1.015, 1.0075, 1.0, 1.0, 1.0};
// How far a chunk's size may stray from the samples' before they are taken to say nothing of it.
constexpr double kMostSurprise = 1.15;
// Data that shrinks by more than this consists of long and far matches, which samples do not show.
// zlib is at its fastest there.
constexpr size_t kRepetitive = 25;
// The longest match has 258 bytes, and takes two bits or more.
constexpr size_t kBestRatio = 1032;

constexpr size_t kHeader = 2;
constexpr size_t kChecksum = 4;

// libdeflate's first level finds no match of three bytes, which zlib's does.
int libdeflate_level(int level) { return std::max(2, level); }

// Only informative, and as zlib's own.
std::byte level_flags(int level) {
  return std::byte(level < 2 ? 0x01 : level < 6 ? 0x5e : level == 6 ? 0x9c : 0xda);
}

double ratio(size_t a, size_t b) { return static_cast<double>(a) / static_cast<double>(b); }

// ISA-L misses most matches that are further away than a sample is long, as between equal layers of
// an array. Returns how many probes of the sample have such a match, and none nearer.
size_t far_matches(const std::byte* chunk, Input sample) {
  const size_t reach = std::min<size_t>(sample.data - chunk, kWindow);
  size_t found = 0;
  for (size_t i = 0; i < kProbes && sample.size >= kProbes * kProbe * 2; ++i) {
    const size_t at = i * (sample.size / kProbes);
    const std::byte* probe = sample.data + at;
    const auto occurs = [&](const std::byte* from, size_t size) {
      return memmem(from, size, probe, kProbe) != nullptr;
    };
    const size_t back = std::min(reach, kWindow - at);
    // A search that fails is slow on data that repeats, so the likely ones come first.
    if (!occurs(probe + 1, sample.size - at - 1) && !occurs(sample.data, at) &&
        occurs(sample.data - back, back)) {
      ++found;
    }
  }
  return found;
}

}  // namespace

size_t Deflater::Plane::far_part(size_t size) const {
  return size * far / (kProbes * samples.size());
}

Deflater::Deflater(Codecs& codecs, int level, const std::vector<Input>& chunks, size_t planes)
    : codecs_(codecs), level_(level) {
  const size_t size = chunks.front().size;
  if (level == 0 || size * chunks.size() < 3 * kLeastSampled) return;
  take_samples(chunks, planes <= kMostPlanes && size > kSmallChunk ? planes : 1);
  size_t sampled = 0;
  size_t reference = 0;
  size_t far = 0;
  for (Plane& plane : planes_) {
    plane.zlib = measure(plane, [&](Input in, Output out) { return codecs.zlib(level, in, out); });
    plane.isal = measure(plane, [&](Input in, Output out) { return codecs.isal(false, in, out); });
    sampled += plane.sampled;
    reference += plane.zlib;
    far += plane.far_part(plane.zlib);
  }
  repetitive_ = reference * kRepetitive < sampled || 2 * far > reference;
  for (size_t fast = planes_.size() + 1; !repetitive_ && !fast_planes_ && fast-- > 0;) {
    if (keeps_size(fast)) fast_planes_ = fast;
  }
}

// Multiples of the golden ratio spread the samples evenly, and meet no period of the array.
void Deflater::take_samples(const std::vector<Input>& chunks, size_t planes) {
  const size_t length = chunks.front().size / planes;
  const size_t all = chunks.front().size * chunks.size();
  const size_t each = std::clamp(all / kSampledShare, kLeastSampled, kMostSampled) / planes;
  const size_t width =
      length <= kSmallChunk && planes == 1 ? length : std::min({kSample, each, length});
  scratch_.resize(stored_bound(width));
  planes_.resize(planes);
  uint32_t phase = 0;
  for (size_t p = 0; p < planes; ++p) {
    for (Plane& plane = planes_[p]; plane.sampled + width <= std::max(each, width);
         plane.sampled += width) {
      phase += 0x9e3779b9;
      const size_t at = length * chunks.size() * uint64_t{phase} >> 32;
      const Input chunk = chunks[at / length];
      plane.samples.push_back(
          chunk.part(p * length + std::min(at % length, length - width), width));
      plane.far += far_matches(chunk.data, plane.samples.back());
    }
  }
}

// A codec that is absent counts as far too large.
template <class Codec>
size_t Deflater::measure(const Plane& plane, Codec codec) {
  size_t sum = 0;
  for (const Input sample : plane.samples) {
    const size_t size = codec(sample, {scratch_.data(), scratch_.size()});
    sum += size != 0 ? size : kMostPlanes * kMostSampled;
  }
  return sum;
}

// With ISA-L for these first planes, and libdeflate for the others.
bool Deflater::keeps_size(size_t fast_planes) {
  size_t size = 0;
  size_t reference = 0;
  for (size_t p = 0; p < planes_.size(); ++p) {
    Plane& plane = planes_[p];
    if (p >= fast_planes && !plane.libdeflate) {
      plane.libdeflate = measure(plane, [&](Input in, Output out) {
        return codecs_.libdeflate(libdeflate_level(level_), in, out);
      });
    }
    size += p < fast_planes ? plane.isal + plane.far_part(plane.isal) : *plane.libdeflate;
    reference += plane.zlib;
  }
  return ratio(size, reference) <= (fast_planes > 0 ? kMostExcessOfIsal.at(level_) : kMostExcess);
}

// libdeflate's blocks can only end a stream. That suits little-endian numbers, whose first planes
// hold the noise, on which it gains nothing. Returns zero if ISA-L has met what the samples have
// not.
size_t Deflater::mixed(size_t fast_planes, Input chunk, Output out) {
  const size_t length = chunk.size / planes_.size();
  size_t size = 0;
  double expected = 0;
  for (size_t p = 0; p < fast_planes; ++p) {
    const bool last = p + 1 == planes_.size();
    const Input plane = chunk.part(p * length, last ? chunk.size - p * length : length);
    const size_t more = codecs_.isal(last, plane, out.after(size));
    if (more == 0) return 0;
    size += more;
    expected += ratio(planes_[p].isal * plane.size, planes_[p].sampled);
  }
  const auto actual = static_cast<double>(size);
  if (actual > expected * kMostSurprise || expected > actual * kMostSurprise) return 0;
  if (fast_planes == planes_.size()) return size;
  const size_t done = fast_planes * length;
  const size_t rest = codecs_.libdeflate(libdeflate_level(level_),
                                         chunk.part(done, chunk.size - done), out.after(size));
  return rest != 0 ? size + rest : 0;
}

size_t Deflater::blocks(Input chunk, Output out) {
  size_t size = 0;
  if (fast_planes_) {
    size = mixed(*fast_planes_, chunk, out);
    if (size == 0 && *fast_planes_ > 0 && keeps_size(0)) size = mixed(0, chunk, out);
    if (size * kRepetitive >= chunk.size) return size;
  }
  // ISA-L takes next to no time over a constant, and zlib cannot do better than the limit.
  if (repetitive_ || (size != 0 && size * kBestRatio < 2 * chunk.size)) {
    size = codecs_.isal(true, chunk, out);
    if (size != 0 && ratio(size * kBestRatio, chunk.size) <= kMostExcess) return size;
  }
  return codecs_.zlib(level_, chunk, out);
}

size_t Deflater::deflate(Input chunk, Output out) {
  out.data[0] = std::byte{0x78};
  out.data[1] = level_flags(level_);
  size_t size = blocks(chunk, {out.data + kHeader, out.room - kHeader - kChecksum});
  if (size == 0) return 0;
  size += kHeader;
  const uint32_t checksum = Codecs::adler32(chunk);
  for (int shift = 24; shift >= 0; shift -= 8) out.data[size++] = std::byte(checksum >> shift);
  return size;
}

}  // namespace gpuio::compress
