// Makes zlib's streams with the fastest codec that keeps to zlib's size.
#pragma once

#include <optional>
#include <vector>

#include "compress/codecs.hpp"

namespace gpuio::compress {

// ISA-L is about ten times as fast as zlib, and libdeflate twice. On most data their output is
// within 3% of zlib's, but on some it is twice as large. So all three compress a few samples first.
// The choice depends on the data alone, and so the output does.
class Deflater {
 public:
  // The chunks are equally large. Each has been shuffled into `planes` parts, which may be one.
  Deflater(Codecs& codecs, int level, const std::vector<Input>& chunks, size_t planes);

  // Of one of those chunks. `out` has stored_bound() bytes, less four.
  size_t deflate(Input chunk, Output out);

 private:
  // The samples of one plane, and their sizes under each codec.
  struct Plane {
    size_t far_part(size_t size) const;

    std::vector<Input> samples;
    size_t sampled = 0;
    size_t far = 0;  // Probes with a match that ISA-L is likely to miss.
    size_t zlib = 0;
    size_t isal = 0;
    std::optional<size_t> libdeflate;  // Measured when it is needed.
  };

  void take_samples(const std::vector<Input>& chunks, size_t planes);
  template <class Codec>
  size_t measure(const Plane& plane, Codec codec);
  bool keeps_size(size_t fast_planes);
  size_t blocks(Input chunk, Output out);
  size_t mixed(size_t fast_planes, Input chunk, Output out);

  Codecs& codecs_;
  int level_;
  std::vector<Plane> planes_;  // None if there is too little to sample.
  bool repetitive_ = false;
  std::optional<size_t> fast_planes_;  // The first planes, which are ISA-L's. None for zlib.
  std::vector<std::byte> scratch_;
};

}  // namespace gpuio::compress
