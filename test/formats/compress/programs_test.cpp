// Random programs on a compressed dataset, beside an array that says what it should hold. HDF5's
// own H5Tconvert does the array's conversions, and the stock library reads the file at the end.
#include <random>

#include "formats/compress/harness.h"

namespace suite::compression {
namespace {

struct Box {
  Dims start;
  Dims count;
  Dims stride;
};

// Calls `visit` with the place of each of the box's elements in an array of this extent.
template <class Visit>
void each_element(const Box& box, const Dims& extent, Visit visit) {
  for (hsize_t i = 0, all = product(box.count); i < all; ++i) {
    hsize_t place = 0;
    hsize_t pitch = 1;
    hsize_t rest = i;
    for (size_t d = extent.size(); d-- > 0; rest /= box.count[d], pitch *= extent[d])
      place += (box.start[d] + rest % box.count[d] * box.stride[d]) * pitch;
    visit(i, place);
  }
}

Box whole(const Dims& extent) { return {Dims(extent.size()), extent, Dims(extent.size(), 1)}; }

// Every rank draws the same numbers, and follows every rank's writes.
class Program {
 public:
  Program(unsigned seed, bool parallel) : random_(seed), file_(parallel) {
    const size_t dimensions = 1 + draw(4);
    // A few are large enough for several slots, threads and rounds.
    const bool large = draw(25) == 0;
    const auto longest =
        static_cast<hsize_t>(std::pow(large ? 2e5 : 300, 1 / static_cast<double>(dimensions)));
    for (size_t d = 0; d < dimensions; ++d) {
      extent_.push_back(longest + draw(longest));
      chunk_.push_back(1 + draw(large ? extent_[d] / 2 : extent_[d]));
      if (large && chunk_[d] < longest / 8) chunk_[d] = longest / 8;
      most_.push_back(draw(2) == 0 ? H5S_UNLIMITED : extent_[d] + draw(3));
    }
    choose_type();
    choose_filters();
    fill_.resize(width_);
    if (draw(2) == 0) {
      fill_ = values(1, stored_);
      H5Pset_fill_value(file_.creation, stored_, fill_.data());
    }
    const bool collective_metadata = parallel && draw(2) == 0;
    // With the newer indices, HDF5 1.10's own collective write hangs under collective metadata, and
    // misplaces the chunks of a dataset that can grow along any axis but the first.
    const bool broken =
        parallel && !H5_VERSION_GE(1, 14, 0) && (collective_metadata || dimensions > 1);
    if (draw(2) == 0 && !broken)
      H5Pset_libver_bounds(file_.access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    if (draw(4) == 0) H5Pset_alloc_time(file_.creation, H5D_ALLOC_TIME_EARLY);
    // HDF5's own collective writes leave old data in its cache.
    if (parallel || draw(2) == 0)
      H5Pset_chunk_cache(file_.cache, 101, parallel ? 0 : draw(3) * product(chunk_) * width_, 1);
    if (collective_metadata) {
      H5Pset_all_coll_metadata_ops(file_.access, true);
      H5Pset_coll_metadata_write(file_.access, true);
    }
    file_.create(stored_, extent_, chunk_, most_);
    model_ = filled(extent_);
    steps_ = large ? 4 : 12;
  }

  void run() {
    for (int step = 0; step < steps_; ++step) {
      SCOPED_TRACE("step " + std::to_string(step));
      const hsize_t choice = step == 0 ? 0 : draw(10);
      if (choice < 5) write();
      if (choice >= 5 && choice < 8) read();
      if (choice == 8) resize(false);
      if (choice == 9) file_.reopen();
    }
    // Growing shows what the chunks at the edges were padded with.
    resize(true);
    EXPECT_BYTES(file_.stored(stored_), model_);
  }

  // The calls in which HDF5 has filtered nothing, and all.
  int by_gpuio = 0;
  int calls = 0;

 private:
  hsize_t draw(hsize_t below) { return random_() % below; }

  void choose_type() {
    const hid_t odd = file_.keep(H5Tcreate(H5T_OPAQUE, 3));
    const hid_t record = file_.keep(H5Tcreate(H5T_COMPOUND, 12));
    H5Tinsert(record, "a", 0, H5T_NATIVE_INT);
    H5Tinsert(record, "b", 4, H5T_NATIVE_LLONG);
    const std::vector<std::pair<hid_t, hid_t>> types{{H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE},
                                                     {H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT},
                                                     {H5T_IEEE_F64BE, H5T_NATIVE_DOUBLE},
                                                     {H5T_STD_I16BE, H5T_NATIVE_SHORT},
                                                     {H5T_NATIVE_UCHAR, H5T_NATIVE_UCHAR},
                                                     {odd, odd},
                                                     {record, record}};
    std::tie(stored_, converted_) = types[draw(types.size())];
    width_ = H5Tget_size(stored_);
  }

  void choose_filters() {
    const hsize_t checksum_at = draw(5);
    if (checksum_at == 0) H5Pset_fletcher32(file_.creation);
    if (draw(3) != 0) H5Pset_shuffle(file_.creation);
    if (checksum_at == 1) H5Pset_fletcher32(file_.creation);
    H5Pset_deflate(file_.creation, draw(7));
    if (checksum_at == 2) H5Pset_fletcher32(file_.creation);
  }

  // Noise, or numbers that repeat. No float is a NaN, whose bits a conversion may change.
  Bytes values(size_t count, hid_t type) {
    std::minstd_rand noise(random_());
    const unsigned range = draw(2) == 0 ? 4 : 1000000;
    std::vector<double> numbers(count);
    for (double& number : numbers) number = static_cast<double>(noise() % range) / 3;
    Bytes bytes = bytes_of(numbers);
    if (H5Tget_class(type) == H5T_FLOAT) return convert(bytes, H5T_NATIVE_DOUBLE, type);
    bytes.resize(count * H5Tget_size(type));
    for (auto& byte : bytes) byte = noise() % range;
    return bytes;
  }

  static Bytes convert(Bytes bytes, hid_t from, hid_t to) {
    const size_t count = bytes.size() / H5Tget_size(from);
    if (count == 0 || from == to) return bytes;
    bytes.resize(count * std::max(H5Tget_size(from), H5Tget_size(to)));
    EXPECT_H5(H5Tconvert(from, to, count, bytes.data(), nullptr, H5P_DEFAULT));
    bytes.resize(count * H5Tget_size(to));
    return bytes;
  }

  Bytes filled(const Dims& extent) const {
    Bytes all(product(extent) * width_);
    for (size_t i = 0; i < all.size(); ++i) all[i] = fill_[i % width_];
    return all;
  }

  // One for each rank. They share no element, though they may share chunks.
  std::vector<Box> boxes() {
    Box all = whole(extent_);
    const hsize_t kind = draw(6);
    for (size_t d = 0; kind > 1 && d < extent_.size(); ++d) {
      const hsize_t unit = kind == 2 ? chunk_[d] : 1;
      all.start[d] = draw(extent_[d]) / 2 / unit * unit;
      all.count[d] = std::min(extent_[d] - all.start[d], (1 + draw(extent_[d]) / unit) * unit);
    }
    const size_t axis = draw(extent_.size());
    if (kind == 5 && draw(2) == 0) {
      all.stride[axis] = 2;
      all.count[axis] = (all.count[axis] + 1) / 2;
    }
    std::vector<Box> parts;
    const bool aligned = draw(4) != 0 && all.stride[axis] == 1;
    for (int left = file_.parallel ? ranks() : 1; left > 0; --left) {
      hsize_t taken = left == 1 ? all.count[axis] : draw(all.count[axis] + 1);
      if (aligned && left > 1) taken -= std::min(taken, (all.start[axis] + taken) % chunk_[axis]);
      parts.emplace_back(all).count[axis] = taken;
      all.start[axis] += taken * all.stride[axis];
      all.count[axis] -= taken;
    }
    return parts;
  }

  // Where a box's elements lie in a buffer: packed, among ghost cells, or in every second place.
  std::pair<Dims, Box> layout_for(const Box& box) {
    const hsize_t kind = draw(4);
    if (kind == 0) return {{product(box.count) + 3}, {{2}, {product(box.count)}, {1}}};
    Dims extent = box.count;
    Box inside = whole(extent);
    for (size_t d = 0; d < extent.size(); ++d) {
      inside.start[d] = kind > 1 ? draw(2) : 0;
      inside.stride[d] = kind == 3 && d + 1 == extent.size() ? 2 : 1;
      extent[d] = std::max<hsize_t>(1, extent[d] * inside.stride[d] + 2 * inside.start[d]);
    }
    return {extent, inside};
  }

  template <class Call>
  void make(Call call, hid_t type, const Dims& extent, const Box& inside, const Box& box,
            hid_t list, Buffer& buffer) {
    const int before = library_chunks;
    EXPECT_H5(call(file_.dataset, type,
                   file_.slab(extent, inside.start, inside.count, inside.stride),
                   file_.slab(extent_, box.start, box.count, box.stride), list, buffer.data()));
    by_gpuio += library_chunks == before && product(box.count) > 0 ? 1 : 0;
    ++calls;
  }

  void write() {
    const hid_t type = draw(2) == 0 ? stored_ : converted_;
    const size_t width = H5Tget_size(type);
    const std::vector<Box> parts = boxes();
    for (size_t r = 0; r < parts.size(); ++r) {
      const auto [extent, inside] = layout_for(parts[r]);
      const Bytes source = values(product(extent), type);
      // The stock library refuses a conversion in a collective write of filtered chunks.
      const bool device = draw(2) == 0 || (file_.parallel && type != stored_);
      Bytes packed(product(inside.count) * width);
      each_element(inside, extent, [&](hsize_t i, hsize_t at) {
        std::memcpy(&packed[i * width], &source[at * width], width);
      });
      packed = convert(packed, type, stored_);
      each_element(parts[r], extent_, [&](hsize_t i, hsize_t at) {
        std::memcpy(&model_[at * width_], &packed[i * width_], width_);
      });
      if (file_.parallel && static_cast<int>(r) != rank()) continue;
      const auto buffer = buffer_holding(source, device ? Memory::kDevice : Memory::kHost);
      make(H5Dwrite, product(inside.count) == 0 ? stored_ : type, extent, inside, parts[r],
           file_.transfer, *buffer);
      EXPECT_BYTES(contents(*buffer), source);
    }
  }

  void read() {
    const hid_t type = draw(2) == 0 ? stored_ : converted_;
    const size_t width = H5Tget_size(type);
    const hid_t list = draw(2) == 0 ? file_.transfer : H5P_DEFAULT;
    const std::vector<Box> parts = boxes();
    for (size_t r = 0; r < parts.size(); ++r) {
      const auto [extent, inside] = layout_for(parts[r]);
      Bytes expected = values(product(extent), type);
      const Memory memory = draw(2) == 0 ? Memory::kDevice : Memory::kHost;
      if (file_.parallel && static_cast<int>(r) != rank()) continue;
      const auto buffer = buffer_holding(expected, memory);
      make(H5Dread, type, extent, inside, parts[r], list, *buffer);
      Bytes packed(product(inside.count) * width_);
      each_element(parts[r], extent_, [&](hsize_t i, hsize_t at) {
        std::memcpy(&packed[i * width_], &model_[at * width_], width_);
      });
      packed = convert(packed, stored_, type);
      each_element(inside, extent, [&](hsize_t i, hsize_t at) {
        std::memcpy(&expected[at * width], &packed[i * width], width);
      });
      EXPECT_BYTES(contents(*buffer), expected);
    }
    if (file_.parallel) barrier();
  }

  // HDF5 cannot shrink a filtered dataset in parallel.
  void resize(bool grow) {
    Dims extent = extent_;
    Box kept = whole(extent_);
    for (size_t d = 0; d < extent.size(); ++d) {
      extent[d] = std::min(most_[d], grow || file_.parallel ? extent[d] + 1 + draw(2)
                                                            : 1 + draw(extent[d] + chunk_[d]));
      kept.count[d] = std::min(extent[d], extent_[d]);
    }
    EXPECT_H5(H5Dset_extent(file_.dataset, extent.data()));
    Bytes model = filled(extent);
    Dims places;
    each_element(kept, extent_, [&](hsize_t, hsize_t at) { places.push_back(at); });
    each_element(kept, extent, [&](hsize_t i, hsize_t at) {
      std::memcpy(&model[at * width_], &model_[places[i] * width_], width_);
    });
    model_ = std::move(model);
    extent_ = extent;
  }

  std::mt19937 random_;
  Scratch file_;
  Dims extent_, chunk_, most_;
  hid_t stored_ = -1;
  hid_t converted_ = -1;
  size_t width_ = 0;
  Bytes fill_;
  Bytes model_;
  int steps_ = 0;
};

// TEST_CASES is their number, and TEST_SEED the first.
void run_programs(bool parallel) {
  const char* first = std::getenv("TEST_SEED");
  const char* cases = std::getenv("TEST_CASES");
  const unsigned begin = first != nullptr ? std::stoul(first) : 1;
  const unsigned end = begin + (cases != nullptr ? std::stoul(cases) : 50);
  int by_gpuio = 0;
  int calls = 0;
  for (unsigned seed = begin; seed < end && !on_any_rank(testing::Test::HasFailure()); ++seed) {
    SCOPED_TRACE("TEST_SEED=" + std::to_string(seed) + " TEST_CASES=1");
    Program program(seed, parallel);
    program.run();
    by_gpuio += program.by_gpuio;
    calls += program.calls;
  }
  std::printf("HDF5 filtered nothing in %d of %d calls\n", by_gpuio, calls);
  if (end - begin >= 50 && (!parallel || takes_collectives())) {
    EXPECT_GT(by_gpuio, calls / 4);
  }
}

TEST(Random, Serial) { run_programs(false); }
TEST(Random, Parallel) { run_programs(true); }

}  // namespace
}  // namespace suite::compression
