// The libraries that compress and inflate, behind one interface.
#pragma once

#include <memory>

#include "compress/pipeline.hpp"

namespace gpuio::compress {

struct Input {
  const std::byte* data;
  size_t size;

  Input part(size_t offset, size_t length) const { return {data + offset, length}; }
};

struct Output {
  std::byte* data;
  size_t room;

  Output after(size_t used) const { return {data + used, room - used}; }
};

// Whether this process has the libraries for a compressor. Deflate can do without ISA-L.
bool can_run(Filter::Kind compressor);

// One thread's use of the libraries. Each function returns the size of its output, or zero if its
// library is absent, the output has no room, or the input is damaged.
class Codecs {
 public:
  // Their state takes long to make, so it is kept for the next object.
  Codecs();
  Codecs(const Codecs&) = delete;
  Codecs& operator=(const Codecs&) = delete;
  ~Codecs();

  // These three make deflate's bare blocks. Unless they are the `last`, others may follow them.
  size_t zlib(int level, Input in, Output out);
  size_t libdeflate(int level, Input in, Output out);
  size_t isal(bool last, Input in, Output out);

  // For the header and the checksum that zlib puts around the blocks.
  static uint32_t adler32(Input in);
  size_t inflate(Input in, Output out);

  size_t zstd(int level, Input in, Output out);
  size_t unzstd(Input in, Output out);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpuio::compress
