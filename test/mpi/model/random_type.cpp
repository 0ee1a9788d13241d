#include "mpi/model/random_type.h"

#include <algorithm>
#include <numeric>

namespace suite {
namespace {

constexpr size_t kMostElements = 300;
constexpr int64_t kWidestReach = 32 << 10;

bool ascending(const Pieces& pieces) {
  for (size_t i = 1; i < pieces.size(); ++i) {
    if (pieces[i].offset < pieces[i - 1].offset + pieces[i - 1].bytes) return false;
  }
  return true;
}

bool disjoint(Pieces pieces) {
  std::sort(pieces.begin(), pieces.end(), [](Piece a, Piece b) { return a.offset < b.offset; });
  return ascending(pieces);
}

class Generator {
 public:
  Generator(Dice& dice, Use use, const std::vector<Type>& leaves)
      : dice_(dice),
        use_(use),
        leaves_(leaves),
        wild_(use == Use::kSource || use == Use::kDestination),
        unit_(wild_ ? 1 : leaves.front().extent()) {}

  Type type(int depth) {
    if (depth == 0) return dice_.pick(leaves_);
    for (;;) {
      Type candidate = constructed(depth);
      if (fits(candidate)) return candidate;
    }
  }

 private:
  struct Blocks {
    Numbers lengths;
    Numbers places;
  };

  bool fits(const Type& type) const {
    if (type.size() == 0 || type.extent() <= 0 || type.elements().size() > kMostElements)
      return false;
    const Pieces all = type.repeated(kMostInstances);
    if (hull(all).bytes > kWidestReach) return false;
    if (use_ == Use::kSource) return true;
    if (use_ == Use::kDestination) return disjoint(all);
    return ascending(all) && type.extent() % unit_ == 0;
  }

  Type member(int depth) { return type(dice_.one_in(4) ? 0 : depth - 1); }

  Type constructed(int depth) {
    const Constructors with{wild_ && dice_.one_in(4)};
    const Type old = member(depth);
    const int count = dice_.between(1, 4);
    const int length = dice_.between(1, 3);
    const auto in_bytes = [&] { return Numbers(count, old.extent()); };
    const auto in_extents = [&] { return Numbers(count, 1); };
    switch (dice_.between(0, use_ == Use::kStockMemory ? 5 : 11)) {
      case 0:
        return with.dup(old);
      case 1:
        return with.contiguous(count, old);
      case 2:
        return with.vector(count, length, static_cast<int>(stride(length, 1)), old);
      case 3:
        return with.hvector(count, length, stride(length * old.extent(), unit_), old);
      case 4: {
        const Blocks blocks = lay_out(lengths(count), in_extents(), 1);
        return with.indexed(blocks.lengths, blocks.places, old);
      }
      case 5:
        return subarray(with, old);
      case 6: {
        const Blocks blocks = lay_out(lengths(count), in_bytes(), unit_);
        return with.hindexed(blocks.lengths, blocks.places, old);
      }
      case 7:
        return with.indexed_block(length, lay_out(Numbers(count, length), in_extents(), 1).places,
                                  old);
      case 8:
        return with.hindexed_block(length,
                                   lay_out(Numbers(count, length), in_bytes(), unit_).places, old);
      case 9:
        return structure(with, old, count, depth);
      case 10:
        return darray(with, old);
      default:
        return resized(with, old);
    }
  }

  int64_t gap(int64_t unit) { return unit * (dice_.one_in(3) ? 0 : dice_.between(1, 5)); }

  int64_t stride(int64_t block, int64_t unit) {
    if (use_ == Use::kSource && dice_.one_in(6)) return dice_.between(0, static_cast<int>(block));
    const int64_t forward = block + gap(unit);
    return wild_ && dice_.one_in(4) ? -forward : forward;
  }

  Numbers lengths(int count) {
    Numbers numbers(count);
    for (int64_t& length : numbers) length = dice_.between(use_ == Use::kStockMemory ? 1 : 0, 3);
    return numbers;
  }

  // Blocks one after another with gaps; in a memory type, in any order and from below zero.
  Blocks lay_out(const Numbers& lengths, const Numbers& extents, int64_t unit) {
    std::vector<size_t> order(lengths.size());
    std::iota(order.begin(), order.end(), 0);
    if (wild_ && dice_.one_in(2)) dice_.shuffle(order);
    Blocks blocks{lengths, Numbers(lengths.size())};
    int64_t next = wild_ && dice_.one_in(3) ? -dice_.between(1, 12) * extents[0] : 0;
    for (const size_t block : order) {
      blocks.places[block] = next + gap(unit);
      next = blocks.places[block] + lengths[block] * extents[block];
    }
    return blocks;
  }

  Type structure(const Constructors& with, const Type& first, int count, int depth) {
    std::vector<Type> members{first};
    Numbers extents{first.extent()};
    for (int i = 1; i < count; ++i) {
      members.push_back(member(depth));
      extents.push_back(members.back().extent());
    }
    const Blocks blocks = lay_out(lengths(count), extents, unit_);
    return with.structure(blocks.lengths, blocks.places, members);
  }

  int order() { return dice_.one_in(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN; }

  Type subarray(const Constructors& with, const Type& old) {
    Numbers sizes;
    Numbers subsizes;
    Numbers starts;
    for (int axes = dice_.between(1, 4); axes > 0; --axes) {
      const int size = dice_.between(1, 6);
      const int subsize = dice_.between(1, size);
      sizes.push_back(size);
      subsizes.push_back(subsize);
      starts.push_back(dice_.between(0, size - subsize));
    }
    return with.subarray(sizes, subsizes, starts, order(), old);
  }

  Type darray(const Constructors& with, const Type& old) {
    Numbers sizes;
    std::vector<Distribution> distributions;
    int processes = 1;
    for (int axes = dice_.between(1, 3); axes > 0; --axes) {
      const int size = dice_.between(1, 9);
      const int along = dice_.between(1, 3);
      sizes.push_back(size);
      distributions.push_back(dice_.pick<Distribution>({
          {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_DFLT_DARG, 1},
          {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_DFLT_DARG, along},
          {MPI_DISTRIBUTE_BLOCK, size / along + 1, along},
          {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_DFLT_DARG, along},
          {MPI_DISTRIBUTE_CYCLIC, dice_.between(2, 3), along},
      }));
      processes *= distributions.back().processes;
    }
    const int process = dice_.between(0, processes - 1);
    return with.darray(process, sizes, distributions, order(), old);
  }

  Type resized(const Constructors& with, const Type& old) {
    const int64_t lower_bound = wild_ ? dice_.between(-9, 9) : 0;
    const bool shrinks = wild_ && dice_.one_in(3);
    return with.resized(old, lower_bound,
                        shrinks ? old.elements().front().bytes : old.extent() + gap(unit_));
  }

  Dice& dice_;
  Use use_;
  const std::vector<Type>& leaves_;
  bool wild_;
  int64_t unit_;
};

}  // namespace

Type random_type(Dice& dice, Use use, const std::vector<Type>& leaves, int depth) {
  // ROMIO mishandles some nestings even of the types it gets right alone.
  return Generator(dice, use, leaves).type(use == Use::kStockMemory ? std::min(depth, 1) : depth);
}

}  // namespace suite
