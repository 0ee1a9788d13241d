// Runs a few chunks through their filters, on one thread.
#pragma once

#include "compress/deflate.hpp"

namespace gpuio::compress {

class Coder {
 public:
  // The memory that it needs for `chunks` at a time, whatever they hold.
  static size_t room_for(const Pipeline& pipeline, size_t chunk_bytes, size_t chunks);

  Coder(const Pipeline& pipeline, size_t chunk_bytes, std::byte* room);

  // Where a chunk's elements are put before it is added, and found after it is decoded.
  std::byte* elements() const;

  // Throws if the chunk is damaged.
  void decode(const std::byte* data, Stored stored);

  // Takes the chunk that is in elements().
  void add();

  // Of the `index`th that was added, once all are. `out` has stored_bound() bytes.
  size_t encode(size_t index, std::byte* out);

 private:
  std::byte* unshuffled() const { return room_; }
  std::byte* next() const { return room_ + (added_.size() + spare_) * stride_; }

  const Pipeline& pipeline_;
  const Filter* shuffle_;
  size_t size_;
  size_t stride_;  // Of the buffers, which have room for a checksum.
  size_t spare_;   // The buffers before the first chunk's: one to shuffle from, or none.
  std::byte* room_;
  std::vector<Input> added_;
  Codecs codecs_;
  std::optional<Deflater> deflater_;
};

}  // namespace gpuio::compress
