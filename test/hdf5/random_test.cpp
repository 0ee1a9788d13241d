// TEST_SEED is the first seed, and TEST_CASES their number.
#include <cstdlib>
#include <numeric>

#include "hdf5/harness.h"
#include "mpi/model/dice.h"

namespace suite {
namespace {

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : otherwise;
}

Dims random_dims(Dice& dice, size_t rank) {
  Dims dims(rank);
  for (hsize_t& size : dims) size = dice.between(2, rank == 1 ? 400 : rank == 2 ? 30 : 9);
  return dims;
}

void add_slab(Dice& dice, hid_t space, const Dims& dims, H5S_seloper_t how) {
  Dims start, stride, count, block;
  for (const hsize_t extent : dims) {
    const int size = static_cast<int>(extent);
    const int first = dice.between(0, size / 3);
    const int width = dice.between(1, dice.one_in(2) ? size - first : std::min(3, size - first));
    const int step = width + dice.between(0, 2);
    start.push_back(first);
    block.push_back(width);
    stride.push_back(step);
    count.push_back((size - first - width) / step + 1);
  }
  H5Sselect_hyperslab(space, how, start.data(), stride.data(), count.data(), block.data());
}

void select_points(Dice& dice, hid_t space, const Dims& dims, size_t count) {
  Dims order(H5Sget_simple_extent_npoints(space));
  std::iota(order.begin(), order.end(), 0);
  dice.shuffle(order);
  Dims points(count * dims.size());
  for (size_t i = 0; i < count; ++i) {
    for (size_t d = 0; d < dims.size(); order[i] /= dims[d++])
      points[i * dims.size() + d] = order[i] % dims[d];
  }
  H5Sselect_elements(space, H5S_SELECT_SET, count, points.data());
}

// HDF5 merges some unions into a wrong regular hyperslab, and then fails on host memory too.
bool is_garbled(hid_t space, size_t rank) {
  if (H5Sis_regular_hyperslab(space) <= 0) return false;
  Dims start(rank), stride(rank), count(rank), block(rank);
  H5Sget_regular_hyperslab(space, start.data(), stride.data(), count.data(), block.data());
  hssize_t elements = 1;
  for (size_t d = 0; d < rank; ++d) elements *= static_cast<hssize_t>(count[d] * block[d]);
  return elements != H5Sget_select_npoints(space) || H5Sselect_valid(space) <= 0;
}

hid_t random_selection(Pass& pass, Dice& dice, const Dims& dims) {
  const hid_t space = pass.space(dims);
  const int kind = dice.between(0, 5);
  if (kind == 0) return space;
  if (kind == 1) {
    select_points(dice, space, dims,
                  dice.between(1, static_cast<int>(H5Sget_select_npoints(space))));
    return space;
  }
  add_slab(dice, space, dims, H5S_SELECT_SET);
  for (int more = kind - 3; more > 0; --more) {
    add_slab(dice, space, dims, H5S_SELECT_OR);
    if (is_garbled(space, dims.size())) add_slab(dice, space, dims, H5S_SELECT_SET);
  }
  if (dice.one_in(3)) {
    Dims low(dims.size()), high(dims.size());
    H5Sget_select_bounds(space, low.data(), high.data());
    std::vector<hssize_t> shift(dims.size());
    for (size_t d = 0; d < dims.size(); ++d)
      shift[d] = dice.between(0, static_cast<int>(dims[d] - 1 - high[d]));
    H5Soffset_simple(space, shift.data());
  }
  return space;
}

void scenario(Pass& pass, int seed) {
  Dice dice(seed);
  const Dims dims = random_dims(dice, dice.between(1, 4));
  Dims chunk;
  for (const hsize_t size : dims)
    chunk.push_back(dice.between(1 + static_cast<int>(size) / 4, static_cast<int>(size)));
  const hid_t list = dice.one_in(3)
                         ? pass.keep(H5Pcreate(H5P_DATASET_CREATE))
                         : pass.chunked(chunk, dice.one_in(2) && pass.mode == Mode::kSerial);
  const hid_t stored = dice.pick<hid_t>({H5T_NATIVE_INT, H5T_STD_I64BE});
  const hid_t dataset = pass.create(stored, pass.space(dims), list);
  const size_t bytes = 4 * H5Sget_simple_extent_npoints(pass.space(dims));
  const hid_t nothing = pass.space(dims);
  H5Sselect_none(nothing);
  // In a shared file one rank writes, and all read.
  const bool writer = pass.mode == Mode::kSerial || rank() == seed % ranks();
  EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, writer ? H5S_ALL : nothing, pass.transfer,
                     pass.buffer(bytes)));

  // One side is random, and the other is the same, packed, or scattered points.
  hid_t file = random_selection(pass, dice, dims);
  hid_t memory = H5S_ALL;
  const hsize_t count = H5Sget_select_npoints(file);
  if (dice.one_in(2)) {
    memory = pass.space({bytes / 4});
    if (dice.one_in(2)) {
      select_points(dice, memory, {bytes / 4}, count);
    } else {
      memory = pass.slab({bytes / 4}, {bytes / 4 - count}, {count});
    }
  } else if (dice.one_in(2)) {
    memory = file;
    file = pass.space(dims);
    select_points(dice, file, dims, count);
  }
  EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_INT, writer ? memory : nothing, writer ? file : nothing,
                     pass.transfer, pass.buffer(bytes)));
  pass.reopen(H5F_ACC_RDONLY);
  const hid_t again = pass.open();
  EXPECT_H5(H5Dread(again, H5T_NATIVE_INT, memory, file, pass.transfer, pass.buffer(bytes)));
  // Into host memory, so that a read cannot undo a write's mistake.
  pass.memory = Memory::kHost;
  EXPECT_H5(H5Dread(again, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pass.buffer(bytes)));
}

void run_seeds(const std::vector<Mode>& modes) {
  const int first = setting("TEST_SEED", 1);
  for (int seed = first; seed < first + setting("TEST_CASES", 100); ++seed) {
    SCOPED_TRACE("TEST_SEED=" + std::to_string(seed));
    compare(
        modes, [&](Pass& pass) { scenario(pass, seed); }, false);
  }
}

TEST(Random, Serial) { run_seeds({Mode::kSerial}); }
TEST(Random, Parallel) { run_seeds({Mode::kIndependent, Mode::kCollective}); }

}  // namespace
}  // namespace suite
