// Builds nested MPI datatypes, and compares what gpuio decodes with the typemap that the suite's
// model works out from the standard. Empty blocks, overlaps and negative extents are all allowed.
#include "layout/datatype.hpp"

#include <algorithm>

#include "layout/walk.hpp"
#include "mpi/model/type.h"
#include "unit/fuzz/input.hpp"

namespace fuzz {
namespace {

using gpuio::Bytes;
using suite::Numbers;
using suite::Type;

class Builder {
 public:
  explicit Builder(Input& input) : input_(input) {}

  Type build() {
    constexpr std::size_t kMostElements = 200;
    constexpr Bytes kLargestExtent = 1 << 20;
    made_ = {leaf()};
    for (auto steps = input_.between(1, 5); steps > 0; --steps) {
      const Type next = step();
      if (next.elements().size() <= kMostElements && std::abs(next.extent()) <= kLargestExtent) {
        made_.push_back(next);
      }
    }
    return made_.back();
  }

 private:
  int between(int low, int high) { return static_cast<int>(input_.between(low, high)); }
  int length() { return input_.one_in(12) ? 0 : between(1, 3); }

  Type leaf() { return input_.pick<MPI_Datatype>({MPI_BYTE, MPI_SHORT, MPI_INT, MPI_DOUBLE}); }

  Type member() {
    return input_.one_in(3) ? leaf() : made_[between(0, static_cast<int>(made_.size()) - 1)];
  }

  Type step() {
    const suite::Constructors with{input_.one_in(4)};
    const Type old = made_.back();
    const int count = input_.one_in(8) ? between(15, 18) : between(1, 4);
    const int block = length();
    const int stride = between(-12, 24);
    const bool regular = input_.one_in(2);
    Numbers lengths;
    Numbers places;
    for (int i = 0; i < count; ++i) {
      lengths.push_back(regular ? block : length());
      places.push_back(regular ? i * stride : between(-30, 60));
    }
    switch (between(0, 11)) {
      case 0:
        return with.dup(old);
      case 1:
        return with.contiguous(block, old);
      case 2:
        return with.vector(count, block, stride, old);
      case 3:
        return with.hvector(count, block, stride, old);
      case 4:
        return with.indexed(lengths, places, old);
      case 5:
        return with.hindexed(lengths, places, old);
      case 6:
        return with.indexed_block(block, places, old);
      case 7:
        return with.hindexed_block(block, places, old);
      case 8: {
        std::vector<Type> members{old};
        for (int i = 1; i < count; ++i) members.push_back(member());
        return with.structure(lengths, places, members);
      }
      case 9:
        return subarray(with, old);
      case 10:
        return darray(with, old);
      default:
        return with.resized(old, between(-9, 9), stride);
    }
  }

  int order() { return input_.pick<int>({MPI_ORDER_C, MPI_ORDER_FORTRAN}); }

  Type subarray(const suite::Constructors& with, const Type& old) {
    Numbers sizes;
    Numbers subsizes;
    Numbers starts;
    for (int axes = between(1, 3); axes > 0; --axes) {
      sizes.push_back(between(1, 5));
      subsizes.push_back(input_.between(1, sizes.back()));
      starts.push_back(input_.between(0, sizes.back() - subsizes.back()));
    }
    return with.subarray(sizes, subsizes, starts, order(), old);
  }

  Type darray(const suite::Constructors& with, const Type& old) {
    Numbers sizes;
    std::vector<suite::Distribution> distributions;
    int processes = 1;
    for (int axes = between(1, 2); axes > 0; --axes) {
      const int size = between(1, 11);
      const int along = between(1, 4);
      sizes.push_back(size);
      distributions.push_back(input_.pick<suite::Distribution>({
          {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_DFLT_DARG, 1},
          {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_DFLT_DARG, along},
          {MPI_DISTRIBUTE_BLOCK, size / along + between(1, 3), along},
          {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_DFLT_DARG, along},
          {MPI_DISTRIBUTE_CYCLIC, between(1, 5), along},
      }));
      processes *= distributions.back().processes;
    }
    const int process = between(0, processes - 1);
    return with.darray(process, sizes, distributions, order(), old);
  }

  Input& input_;
  std::vector<Type> made_;
};

void check(Input input) {
  const Type type = Builder(input).build();
  const Bytes count = input.between(1, 3);
  std::vector<Bytes> expected_places;
  std::vector<Bytes> expected_scalars;
  for (const suite::Piece& element : type.repeated(count)) {
    expected_scalars.push_back(element.bytes);
    for (Bytes i = 0; i < element.bytes; ++i) expected_places.push_back(element.offset + i);
  }

  const gpuio::Datatype decoded = gpuio::memory_type(type.handle());
  const gpuio::Layout layout = decoded.times(count);
  std::vector<Bytes> places;
  gpuio::for_each_piece(layout, {0, layout.size()}, [&](const gpuio::Piece& piece) {
    for (Bytes i = 0; i < piece.width; ++i) places.push_back(piece.at + i);
  });
  const gpuio::Signature signature = decoded.signature.repeated(count);
  std::vector<Bytes> scalars;
  signature.for_each({0, layout.size()}, [&](const gpuio::Scalar& scalar, Bytes times) {
    scalars.insert(scalars.end(), times, scalar.packed);
  });
  if (places != expected_places || scalars != expected_scalars) std::puts(type.text().c_str());
  REQUIRE(places == expected_places);
  REQUIRE(scalars == expected_scalars);

  const Bytes offset = input.between(0, layout.size());
  Bytes boundary = 0;
  for (const Bytes scalar : scalars) {
    if (boundary + scalar > offset) break;
    boundary += scalar;
  }
  REQUIRE(signature.floor(&gpuio::Point::packed, offset).packed == boundary);
}

}  // namespace
}  // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const bool started =
      MPI_Init(nullptr, nullptr) == MPI_SUCCESS && std::atexit([] { MPI_Finalize(); }) == 0;
  REQUIRE(started);
  fuzz::check({data, size});
  return 0;
}
