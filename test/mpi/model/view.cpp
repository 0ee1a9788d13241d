#include "mpi/model/view.h"

#include <algorithm>
#include <cstring>

#include "mpi/harness/world.h"

namespace suite {

Pieces View::locate(int64_t offset, int64_t bytes) const {
  Pieces pieces;
  if (bytes == 0) return pieces;
  const int64_t extent = filetype.extent();
  const int64_t start = offset * etype.size();
  if (filetype.elements().size() == 1 && extent == filetype.size()) {
    return {{displacement + filetype.elements()[0].offset + start, bytes}};
  }
  int64_t skip = start % filetype.size();
  for (int64_t tile = start / filetype.size(); bytes > 0; ++tile) {
    for (const Piece& element : filetype.elements()) {
      const int64_t skipped = std::min(skip, element.bytes);
      const int64_t taken = std::min(bytes, element.bytes - skipped);
      if (taken > 0)
        pieces.push_back({displacement + tile * extent + element.offset + skipped, taken});
      skip -= skipped;
      bytes -= taken;
    }
  }
  return pieces;
}

View interleaved_view(int owner, int block_bytes) {
  const Type block = opaque_block(block_bytes);
  return {int64_t{owner} * block_bytes, MPI_BYTE,
          make.resized(block, 0, int64_t{ranks()} * block_bytes)};
}

Bytes gather(const Bytes& image, int64_t origin, const Pieces& pieces) {
  size_t size = 0;
  for (const Piece& piece : pieces) size += piece.bytes;
  Bytes data(size);
  unsigned char* next = data.data();
  for (const Piece& piece : pieces) {
    std::memcpy(next, image.data() + (origin + piece.offset), piece.bytes);
    next += piece.bytes;
  }
  return data;
}

void scatter(const Bytes& data, Bytes& image, int64_t origin, const Pieces& pieces) {
  size_t done = 0;
  for (const Piece& piece : pieces) {
    if (done == data.size()) return;
    const size_t bytes = std::min<size_t>(piece.bytes, data.size() - done);
    std::memcpy(image.data() + (origin + piece.offset), &data[done], bytes);
    done += bytes;
  }
}

Bytes swap_byte_order(Bytes data, const Pieces& elements) {
  if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) return data;
  auto next = data.begin();
  for (const Piece& element : elements) {
    if (data.end() - next < element.bytes) break;
    std::reverse(next, next + element.bytes);
    next += element.bytes;
  }
  return data;
}

}  // namespace suite
