#include <random>

#include "formats/compress/harness.h"

// HDF5's deflate filter calls one of these for each chunk, and gpuio neither.
extern "C" int compress2(void* to, unsigned long* room, const void* from, unsigned long size,
                         int level) {
  static const auto next = reinterpret_cast<decltype(&compress2)>(dlsym(RTLD_NEXT, "compress2"));
  ++suite::compression::library_chunks;
  return next(to, room, from, size, level);
}

extern "C" int inflateInit_(void* stream, const char* version, int size) {
  static const auto next =
      reinterpret_cast<decltype(&inflateInit_)>(dlsym(RTLD_NEXT, "inflateInit_"));
  ++suite::compression::library_chunks;
  return next(stream, version, size);
}

namespace suite::compression {
namespace {

using Floats = std::vector<float>;

int chunks_by_library(const std::function<void()>& calls) {
  const int before = library_chunks;
  calls();
  return library_chunks - before;
}

void deflate(Scratch& file, int level = 1, bool shuffle = true) {
  if (shuffle) H5Pset_shuffle(file.creation);
  H5Pset_deflate(file.creation, level);
}

template <class Call>
herr_t all_of(Call call, const Scratch& file, hid_t type, void* data) {
  return call(file.dataset, type, H5S_ALL, H5S_ALL, file.transfer, data);
}

template <class Call>
herr_t quietly(Call call) {
  herr_t result = 0;
  H5E_BEGIN_TRY { result = call(); }
  H5E_END_TRY;
  return result;
}

const std::vector<std::string> kFields{"rough",  "smooth",   "masked",  "decimal", "ramp",
                                       "layers", "constant", "integer", "classes", "counting"};

// Slices of 64 by 64 elements of four bytes.
Bytes field(const std::string& kind, size_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  Floats values(count);
  for (size_t i = 0; i < count; ++i) {
    const auto x = static_cast<double>(i & 63), y = static_cast<double>(i >> 6 & 63),
               z = static_cast<double>(i >> 12);
    const double wave = std::sin(x / 17) * std::cos(y / 23 + z / 31);
    const double noise = static_cast<double>(random()) / 0x1p31 - 1;
    const bool land = std::sin(x / 9 + y / 13) > 0.3;
    const auto integer = [&](double number) {
      const auto whole = static_cast<int32_t>(number);
      std::memcpy(&values[i], &whole, sizeof whole);
    };
    const auto real = [&](double number) { values[i] = static_cast<float>(number); };
    if (kind == "rough") real(280 + 20 * wave + 2 * noise);
    if (kind == "smooth") real(wave);
    if (kind == "masked") real(land ? 1e20 : std::round(320 * wave + 3 * noise) / 16);
    if (kind == "decimal") real(land ? -999 : std::round(1000 * wave + 20 * noise) / 100);
    if (kind == "ramp") real(5e5 + static_cast<double>(i) / 3);
    if (kind == "layers") real(i < 4096 ? noise : values[i - 4096]);
    if (kind == "constant") real(3.14);
    if (kind == "integer") integer(1000 * wave + 8 * noise);
    if (kind == "classes") integer(3 * noise);
    if (kind == "counting") integer(static_cast<double>(i));
  }
  return bytes_of(values);
}

TEST(Serial, TheOracleIsNotGpuio) {
  Scratch file(false);
  deflate(file);
  file.create(H5T_NATIVE_INT, {3000}, {1000});
  Ints values(3000);
  EXPECT_EQ(chunks_by_library([&] {
              EXPECT_H5(all_of(STOCK(H5Dwrite), file, H5T_NATIVE_INT, values.data()));
              file.stored(H5T_NATIVE_INT);
            }),
            6);
}

TEST(Serial, ALevelKeepsToZlibsSize) {
  constexpr hsize_t kCount = 1 << 17;
  for (const std::string& kind : kFields) {
    Bytes data = field(kind, kCount);
    for (const auto& [level, chunk] : std::vector<std::pair<int, hsize_t>>{
             {1, kCount}, {1, 4096}, {3, kCount / 4}, {5, kCount}, {5, 4096}, {7, kCount}}) {
      for (const bool shuffle : {true, false}) {
        SCOPED_TRACE(testing::Message() << kind << ", level " << level << ", chunks of " << chunk
                                        << (shuffle ? ", shuffled" : ""));
        Scratch ours(false), theirs(false);
        for (Scratch* file : {&ours, &theirs}) {
          deflate(*file, level, shuffle);
          file->create(H5T_NATIVE_INT, {kCount}, {chunk});
        }
        EXPECT_EQ(chunks_by_library([&] { all_of(H5Dwrite, ours, H5T_NATIVE_INT, data.data()); }),
                  0);
        EXPECT_H5(all_of(STOCK(H5Dwrite), theirs, H5T_NATIVE_INT, data.data()));
        EXPECT_LE(H5Dget_storage_size(ours.dataset) * 100,
                  H5Dget_storage_size(theirs.dataset) * 105);
        EXPECT_BYTES(ours.stored(H5T_NATIVE_INT), data);
      }
    }
  }
}

TEST(Serial, DoublesBecomeTheFloatsThatHdf5Makes) {
  Doubles values = awkward_doubles(2000, 1500);
  Scratch ours(false), theirs(false);
  for (Scratch* file : {&ours, &theirs}) {
    deflate(*file);
    file->create(H5T_NATIVE_FLOAT, {2000}, {300});
  }
  const Array source(values), target(Doubles(2000));
  EXPECT_EQ(chunks_by_library([&] {
              EXPECT_H5(all_of(H5Dwrite, ours, H5T_NATIVE_DOUBLE, source.data()));
              EXPECT_H5(all_of(H5Dread, ours, H5T_NATIVE_DOUBLE, target.data()));
            }),
            0);
  EXPECT_H5(all_of(STOCK(H5Dwrite), theirs, H5T_NATIVE_DOUBLE, values.data()));
  EXPECT_BYTES(bytes_of(target.values()), theirs.stored(H5T_NATIVE_DOUBLE));
  EXPECT_BYTES(ours.stored(H5T_NATIVE_FLOAT), theirs.stored(H5T_NATIVE_FLOAT));
}

TEST(Serial, RowsOfAChunkAreLeftToTheCache) {
  Scratch file(false);
  deflate(file);
  file.create(H5T_NATIVE_INT, {1, 100}, {10, 100}, {H5S_UNLIMITED, 100});
  const Array rows(counting(1000, 0));
  EXPECT_EQ(chunks_by_library([&] {
              for (hsize_t row = 0; row < 10; ++row) {
                const Dims extent{row + 1, 100};
                H5Dset_extent(file.dataset, extent.data());
                EXPECT_H5(H5Dwrite(file.dataset, H5T_NATIVE_INT, file.space({100}),
                                   file.slab(extent, {row, 0}, {1, 100}), H5P_DEFAULT,
                                   rows.data() + 100 * row));
              }
              file.close();
            }),
            1);
  EXPECT_BYTES(file.stored(H5T_NATIVE_INT), bytes_of(rows.values()));
}

Bytes raw_chunk(const Scratch& file, hsize_t at) {
  hsize_t size = 0;
  H5Dget_chunk_storage_size(file.dataset, &at, &size);
  Bytes bytes(size);
  uint32_t skipped = 0;
#if H5_VERS_MAJOR >= 2
  size_t room = size;
  EXPECT_H5(H5Dread_chunk2(file.dataset, H5P_DEFAULT, &at, &skipped, bytes.data(), &room));
#else
  EXPECT_H5(H5Dread_chunk(file.dataset, H5P_DEFAULT, &at, &skipped, bytes.data()));
#endif
  return bytes;
}

void put_raw(const Scratch& file, hsize_t at, const Bytes& bytes, uint32_t skipped = 0) {
  EXPECT_H5(H5Dwrite_chunk(file.dataset, H5P_DEFAULT, skipped, &at, bytes.size(), bytes.data()));
}

TEST(Serial, ADamagedChunkFailsTheReadAsInHdf5) {
  std::mt19937 random(7);
  for (int turn = 0; turn < 60; ++turn) {
    SCOPED_TRACE(turn);
    Scratch file(false);
    if (turn % 3 == 1) H5Pset_fletcher32(file.creation);
    deflate(file);
    if (turn % 3 == 2) H5Pset_fletcher32(file.creation);
    file.create(H5T_NATIVE_INT, {3000}, {1000});
    Bytes data = field("integer", 3000);
    EXPECT_H5(all_of(STOCK(H5Dwrite), file, H5T_NATIVE_INT, data.data()));
    Bytes chunk = raw_chunk(file, 1000);
    if (turn % 4 == 0) chunk.resize(4 + random() % (chunk.size() - 8));
    if (turn % 4 != 0) chunk.at(turn < 12 ? chunk.size() - 1 : random() % chunk.size()) ^= 0x55;
    put_raw(file, 1000, chunk);
    file.reopen();
    const Array target(Ints(3000), turn % 2 == 0 ? Memory::kDevice : Memory::kHost);
    const herr_t result =
        quietly([&] { return all_of(H5Dread, file, H5T_NATIVE_INT, target.data()); });
    EXPECT_EQ(H5Eget_num(H5E_DEFAULT) > 0, result < 0);
    EXPECT_EQ(result,
              quietly([&] { return all_of(STOCK(H5Dread), file, H5T_NATIVE_INT, data.data()); }));
  }
}

TEST(Serial, AChunkOfTheWrongSizeFailsTheRead) {
  for (const hsize_t count : {999, 1001, 200000}) {
    Scratch file(false), other(false);
    deflate(file, 9, false);
    deflate(other, 9, false);
    file.create(H5T_NATIVE_INT, {1000}, {1000});
    other.create(H5T_NATIVE_INT, {count}, {count});
    Ints zeros(std::max<hsize_t>(count, 1000));
    EXPECT_H5(all_of(STOCK(H5Dwrite), other, H5T_NATIVE_INT, zeros.data()));
    put_raw(file, 0, raw_chunk(other, 0));
    EXPECT_LT(quietly([&] { return all_of(H5Dread, file, H5T_NATIVE_INT, zeros.data()); }), 0);
  }
}

TEST(Serial, TheProgramMayAskToIgnoreAWrongChecksum) {
  for (const bool by_callback : {false, true}) {
    Scratch file(false);
    deflate(file);
    H5Pset_fletcher32(file.creation);
    file.create(H5T_NATIVE_INT, {1000}, {1000});
    Ints values = counting(1000, 0);
    EXPECT_H5(all_of(H5Dwrite, file, H5T_NATIVE_INT, values.data()));
    Bytes chunk = raw_chunk(file, 0);
    chunk.back() ^= 1;
    put_raw(file, 0, chunk);
    const H5Z_filter_func_t go_on = [](H5Z_filter_t, void*, size_t, void*) { return H5Z_CB_CONT; };
    EXPECT_H5(by_callback ? H5Pset_filter_callback(file.transfer, go_on, nullptr)
                          : H5Pset_edc_check(file.transfer, H5Z_DISABLE_EDC));
    const Array target(Ints(1000));
    EXPECT_H5(all_of(H5Dread, file, H5T_NATIVE_INT, target.data()));
    EXPECT_EQ(target.values(), values);
  }
}

// HDF5 keeps the old mask if the size stays, and for the last chunk until it looks up another.
TEST(Serial, ChunksThatSkippedAFilterAreReadAndReplaced) {
  for (const hsize_t skipping : {0, 1000}) {
    Scratch file(false);
    deflate(file, 0);
    file.create(H5T_NATIVE_INT, {2000}, {1000});
    Ints values = counting(2000, 0);
    EXPECT_H5(all_of(H5Dwrite, file, H5T_NATIVE_INT, values.data()));
    Scratch plain(false);
    deflate(plain, 0, false);
    plain.create(H5T_NATIVE_INT, {2000}, {1000});
    EXPECT_H5(all_of(STOCK(H5Dwrite), plain, H5T_NATIVE_INT, values.data()));
    // The stock library would itself keep the old mask at an equal size.
    Bytes unshuffled = raw_chunk(plain, skipping);
    if (skipping != 0) unshuffled.push_back(0);
    put_raw(file, skipping, Bytes(1));
    put_raw(file, skipping, unshuffled, 1);
    file.reopen();
    Ints found(2000);
    EXPECT_EQ(chunks_by_library([&] { all_of(H5Dread, file, H5T_NATIVE_INT, found.data()); }), 0);
    EXPECT_EQ(found, values);

    values = counting(2000, 5);
    EXPECT_H5(all_of(H5Dwrite, file, H5T_NATIVE_INT, values.data()));
    EXPECT_H5(STOCK(H5Dread)(file.dataset, H5T_NATIVE_INT, file.space({1}),
                             file.slab({2000}, {1001}, {1}), H5P_DEFAULT, found.data()));
    EXPECT_EQ(found[0], 1006);
    EXPECT_BYTES(file.stored(H5T_NATIVE_INT), bytes_of(values));
  }
}

TEST(Serial, WrongCallsFailAndChangeNothing) {
  Scratch file(false);
  deflate(file);
  file.create(H5T_NATIVE_INT, {2000}, {1000});
  const Array values(counting(2000, 0)), too_short(Ints(1000));
  EXPECT_H5(all_of(H5Dwrite, file, H5T_NATIVE_INT, values.data()));
  const auto write = [&](hid_t type, hid_t memory, hid_t list, const void* data) {
    return quietly([&] { return H5Dwrite(file.dataset, type, memory, H5S_ALL, list, data); });
  };
  EXPECT_LT(write(H5T_NATIVE_INT, H5S_ALL, H5P_DEFAULT, too_short.data()), 0);
  EXPECT_LT(write(H5T_NATIVE_INT, H5S_ALL, H5P_DEFAULT, nullptr), 0);
  EXPECT_LT(write(H5T_NATIVE_INT, file.space({1000}), H5P_DEFAULT, too_short.data()), 0);
  const Ints zeros(2000);
  EXPECT_LT(write(file.transfer, H5S_ALL, H5P_DEFAULT, zeros.data()), 0);
  EXPECT_LT(write(H5T_NATIVE_INT, H5S_ALL, file.creation, zeros.data()), 0);
  file.reopen(H5F_ACC_RDONLY);
  EXPECT_LT(write(H5T_NATIVE_INT, H5S_ALL, H5P_DEFAULT, zeros.data()), 0);
  EXPECT_BYTES(file.stored(H5T_NATIVE_INT), bytes_of(values.values()));
}

TEST(Serial, WaitsForTheStreamThatTheThreadIsTiedTo) {
  Scratch file(false);
  deflate(file);
  file.create(H5T_NATIVE_UCHAR, {4000}, {1000});
  const auto buffer = buffer_holding(Bytes(4000), Memory::kDevice);
  after_a_kernel(*buffer, 7,
                 [&] { EXPECT_H5(all_of(H5Dwrite, file, H5T_NATIVE_UCHAR, buffer->data())); });
  EXPECT_BYTES(file.stored(H5T_NATIVE_UCHAR), Bytes(4000, 7));
}

// As the registered filter does, from the same library.
struct Zstandard {
  static constexpr H5Z_filter_t kFilter = 32015;
  static inline void* const library = dlopen("libzstd.so.1", RTLD_LAZY);

  static size_t filter(unsigned flags, size_t, const unsigned* values, size_t size, size_t* room,
                       void** data) {
    ++library_chunks;
    const auto run = reinterpret_cast<size_t (*)(void*, size_t, const void*, size_t, unsigned)>(
        dlsym(library, (flags & H5Z_FLAG_REVERSE) != 0 ? "ZSTD_decompress" : "ZSTD_compress"));
    *room = kMiB;
    void* result = H5allocate_memory(*room, false);
    size = run(result, *room, *data, size, values[0]);
    H5free_memory(std::exchange(*data, result));
    return size <= *room ? size : 0;
  }
};

TEST(Serial, ZstandardGivesTheFiltersOwnBytes) {
#ifndef GPUIO_HAVE_ZSTD
  GTEST_SKIP() << "built without Zstandard";
#endif
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, Zstandard::kFilter, 1, 1, "zstd", nullptr,
                            nullptr,          Zstandard::filter};
  EXPECT_H5(H5Zregister(&filter));
  Scratch ours(false), theirs(false);
  for (Scratch* file : {&ours, &theirs}) {
    const unsigned level = 3;
    H5Pset_shuffle(file->creation);
    H5Pset_filter(file->creation, Zstandard::kFilter, 0, 1, &level);
    file->create(H5T_NATIVE_INT, {40000}, {10000});
  }
  Bytes data = field("masked", 40000);
  const auto source = buffer_holding(data, Memory::kDevice);
  Bytes found(data.size());
  EXPECT_H5(all_of(STOCK(H5Dwrite), theirs, H5T_NATIVE_INT, data.data()));
  theirs.reopen();
  EXPECT_EQ(chunks_by_library([&] {
              EXPECT_H5(all_of(H5Dwrite, ours, H5T_NATIVE_INT, source->data()));
              EXPECT_H5(all_of(H5Dread, theirs, H5T_NATIVE_INT, found.data()));
            }),
            0);
  EXPECT_BYTES(found, data);
  EXPECT_BYTES(raw_chunk(ours, 10000), raw_chunk(theirs, 10000));
  EXPECT_BYTES(ours.stored(H5T_NATIVE_INT), data);
}

#if H5_VERSION_GE(1, 14, 0)
TEST(Serial, AMultiCallTakesEachDataset) {
  Scratch first(false);
  deflate(first);
  first.create(H5T_NATIVE_INT, {2000}, {1000});
  std::array sets{first.dataset,
                  H5Dcreate2(first.file, "other", H5T_NATIVE_INT, first.space({2000}), H5P_DEFAULT,
                             first.creation, H5P_DEFAULT)};
  std::array<hid_t, 2> types{H5T_NATIVE_INT, H5T_NATIVE_INT}, all{H5S_ALL, H5S_ALL};
  const Array values(counting(2001, 0));
  std::array<const void*, 2> buffers{values.data(), values.data() + 1};
  EXPECT_EQ(chunks_by_library([&] {
              EXPECT_H5(H5Dwrite_multi(2, sets.data(), types.data(), all.data(), all.data(),
                                       H5P_DEFAULT, buffers.data()));
              H5Fflush(first.file, H5F_SCOPE_LOCAL);
            }),
            0);
  Ints found(2000);
  EXPECT_H5(STOCK(H5Dread)(sets[1], H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
  EXPECT_EQ(found, counting(2000, 1));
  H5Dclose(sets[1]);
  EXPECT_BYTES(first.stored(H5T_NATIVE_INT), bytes_of(counting(2000, 0)));
}
#endif

// The identifiers start anew, and so each dataset gets that of the one before.
TEST(Serial, ForgetsDatasetsWhenTheLibraryIsClosed) {
  for (const bool shuffle : {true, false}) {
    H5close();
    Scratch file(false);
    deflate(file, 1, shuffle);
    file.create(H5T_NATIVE_INT, {2000}, {1000});
    Ints values = counting(2000, 0);
    EXPECT_H5(all_of(H5Dwrite, file, H5T_NATIVE_INT, values.data()));
    EXPECT_BYTES(file.stored(H5T_NATIVE_INT), bytes_of(values));
  }
}

TEST(Growth, FollowsTheThreadsAndTheChunk) {
  constexpr hsize_t kRows = 96, kRow = kMiB / sizeof(float);
  SKIP_IF(!PeakGrowth::measurable(), "the kernel cannot reset the high-water mark");
  const Bytes row = field("rough", kRow);
  const auto buffer = allocate(Memory::kDevice, kRows * kMiB);
  for (hsize_t i = 0; i < kRows; ++i) buffer->upload(i * kMiB, row.data(), kMiB);
  for (const bool parallel : {false, true}) {
    Scratch file(parallel);
    deflate(file);
    file.create(H5T_NATIVE_FLOAT, {kRows, kRow}, {1, kRow});
    const PeakGrowth growth;
    EXPECT_H5(all_of(H5Dwrite, file, H5T_NATIVE_FLOAT, buffer->data()));
    EXPECT_H5(all_of(H5Dread, file, H5T_NATIVE_FLOAT, buffer->data()));
    EXPECT_LE(growth.mebibytes(), parallel && !takes_collectives() ? 72 : 32);
  }
}

// Each rank has `count` elements of one dimension.
struct Shares : Scratch {
  Shares(hsize_t each, hsize_t chunk,
         const std::vector<std::pair<const char*, const char*>>& given = {})
      : Scratch(true), count(each) {
    hints = given;
    deflate(*this);
    create(H5T_NATIVE_INT, {count * ranks()}, {chunk});
  }

  template <class Call>
  herr_t own(Call call, void* data, hid_t list = -1) {
    return call(dataset, H5T_NATIVE_INT, space({count}),
                slab({count * ranks()}, {count * rank()}, {count}), list < 0 ? transfer : list,
                data);
  }

  Bytes part(const Bytes& all) const {
    const auto begin = all.begin() + static_cast<ptrdiff_t>(4 * count) * rank();
    return {begin, begin + static_cast<ptrdiff_t>(4 * count)};
  }

  hsize_t count;
};

#define SKIP_UNDER_AN_UNTESTED_HDF5() \
  SKIP_IF(!takes_collectives(), "gpuio leaves collective writes to this version of HDF5")

TEST(Parallel, TheBytesDependOnNeitherThreadsNorMemory) {
  SKIP_UNDER_AN_UNTESTED_HDF5();
  constexpr hsize_t kEach = 1200000;
  Bytes all = field("rough", kEach * ranks() / 2);
  const Bytes masked = field("masked", kEach * ranks() / 2);
  all.insert(all.begin() + kEach * 2, masked.begin(), masked.end());
  Bytes first;
  for (const char* threads : {"1", "2", "7"}) {
    Shares file(kEach, 50000, {{"gpuio_compress_threads", threads}});
    const auto buffer =
        buffer_holding(file.part(all), *threads == '2' ? Memory::kHost : Memory::kDevice);
    EXPECT_EQ(chunks_by_library([&] { EXPECT_H5(file.own(H5Dwrite, buffer->data())); }), 0);
    EXPECT_BYTES(file.stored(H5T_NATIVE_INT), all);
    Bytes bytes(4 * all.size());
    std::ifstream(file.path).read(reinterpret_cast<char*>(bytes.data()),
                                  static_cast<std::streamsize>(bytes.size()));
    barrier();
    if (first.empty()) first = bytes;
    EXPECT_BYTES(bytes, first);
  }
}

TEST(Parallel, TheStatisticsShowTheStageAndTheReasons) {
  SKIP_UNDER_AN_UNTESTED_HDF5();
  SKIP_ON_ONE_RANK();
  struct Case {
    hsize_t chunk;
    const char* setting;
    std::string text;
  };
  for (const Case& row : std::vector<Case>{
           {1000, "true", "\"compressed\":{\"calls\":" + std::to_string(ranks()) + ','},
           {1500, "true", "not compressed by gpuio: ranks share a chunk"},
           {1000, "false", "not compressed by gpuio: gpuio_compress is false"}}) {
    Shares file(2000, row.chunk, {{"gpuio_stats", "json"}, {"gpuio_compress", row.setting}});
    const Array values(counting(2000, 2000 * rank()));
    const int by_library = chunks_by_library([&] { EXPECT_H5(file.own(H5Dwrite, values.data())); });
    EXPECT_EQ(on_any_rank(by_library > 0), row.text[0] == 'n');
    testing::internal::CaptureStderr();
    file.close();
    const std::string summary = testing::internal::GetCapturedStderr();
    if (rank() == 0) {
      EXPECT_NE(summary.find(row.text), std::string::npos) << summary;
      EXPECT_NE(summary.find("\"compress\":"), std::string::npos) << summary;
      EXPECT_EQ(summary.find("\"compress\":0"), std::string::npos) << summary;
    }
    EXPECT_BYTES(file.stored(H5T_NATIVE_INT), bytes_of(counting(2000 * ranks(), 0)));
  }
}

// HDF5 would go on looking for the last chunk where gpuio had put it. Its own write comes through
// another identifier, and from device memory it takes many rounds.
TEST(Parallel, Hdf5MayMoveChunksThatGpuioHasWritten) {
  SKIP_UNDER_AN_UNTESTED_HDF5();
  for (const Memory memory : {Memory::kHost, Memory::kDevice}) {
    constexpr hsize_t kEach = 8000;
    const hsize_t all = kEach * ranks();
    Shares file(kEach, 2000);
    Ints zeros(kEach);
    EXPECT_EQ(chunks_by_library([&] { EXPECT_H5(file.own(H5Dwrite, zeros.data())); }), 0);

    // The ranks take the elements in turn, and the first leaves out the first chunk.
    Ints expected(all), own;
    const hsize_t start = rank() == 0 ? 2000 : rank();
    for (hsize_t i = 0; i < all; ++i) {
      if (i >= 2000 || i % ranks() != 0) expected[i] = static_cast<int>(i * i);
      if (i >= start && (i - start) % ranks() == 0) own.push_back(expected[i]);
    }
    const hid_t other = H5Dopen2(file.file, "data", H5P_DEFAULT);
    const Array source(own, memory);
    EXPECT_H5(H5Dwrite(other, H5T_NATIVE_INT, file.space({own.size()}),
                       file.slab({all}, {start}, {own.size()}, {static_cast<hsize_t>(ranks())}),
                       file.transfer, source.data()));
    H5Dclose(other);
    Ints found(all);
    EXPECT_H5(all_of(STOCK(H5Dread), file, H5T_NATIVE_INT, found.data()));
    EXPECT_EQ(found, expected);
    EXPECT_BYTES(file.stored(H5T_NATIVE_INT), bytes_of(expected));
  }
}

// That rank would free other space than its peers.
TEST(Parallel, ARankThatHasCachedAnOldAddressEndsGpuiosWrites) {
  SKIP_UNDER_AN_UNTESTED_HDF5();
  Shares file(2000, 1000, {{"gpuio_stats", "true"}});
  Ints values(2000);
  EXPECT_H5(file.own(H5Dwrite, values.data()));
  if (rank() == ranks() - 1) {
    EXPECT_H5(H5Dread(file.dataset, H5T_NATIVE_INT, file.space({1}),
                      file.slab({2000U * ranks()}, {0}, {1}), H5P_DEFAULT, values.data()));
  }
  values = counting(2000, 2000 * rank());
  const hid_t without_checks = file.keep(H5Pcopy(file.transfer));
  H5Pset_edc_check(without_checks, H5Z_DISABLE_EDC);
  EXPECT_H5(file.own(H5Dwrite, values.data(), without_checks));
  EXPECT_H5(file.own(H5Dwrite, values.data()));
  expect_in_summary([&] { file.close(); }, "chunk cache may hold outdated addresses");
}

TEST(Parallel, AFailureOnOneRankFailsAll) {
  SKIP_UNDER_AN_UNTESTED_HDF5();
  Shares file(2000, 1000);
  const Array values(counting(2000, 2000 * rank())), uneven(Ints(rank() == 0 ? 1000 : 2000));
  EXPECT_H5(file.own(H5Dwrite, values.data()));
  EXPECT_LT(quietly([&] { return file.own(H5Dwrite, uneven.data()); }), 0);
  EXPECT_LT(quietly([&] { return file.own(H5Dread, uneven.data()); }), 0);
  EXPECT_BYTES(file.stored(H5T_NATIVE_INT), bytes_of(counting(2000 * ranks(), 0)));
}

TEST(Sweep, ACollectiveFailsOnAllRanksOrOnNone) {
  SKIP_UNDER_AN_UNTESTED_HDF5();
  SKIP_ON_REAL_GPU();
  constexpr hsize_t kEach = 4000;
  Shares file(kEach, 1000);
  const hid_t memory = file.space({kEach});
  const hid_t own = file.slab({kEach * ranks()}, {kEach * rank()}, {kEach});
  const Array array{Ints(kEach)};
  Ints values;
  const auto with = [&](auto call, void* data) {
    return quietly([&] {
             return call(file.dataset, H5T_NATIVE_INT, memory, own, file.transfer, data);
           }) >= 0;
  };
  int turn = 0;
  const auto next_values = [&] { values = counting(kEach, ++turn * 7 + rank()); };
  FaultSweep{[&] {
               next_values();
               array.buffer().upload(0, values.data(), kEach * sizeof(int));
             },
             [&] { return with(H5Dwrite, array.data()); },
             [&] {
               Ints found(kEach);
               EXPECT_TRUE(with(STOCK(H5Dread), found.data()));
               EXPECT_EQ(found, values);
             }}
      .run();
  FaultSweep{[&] {
               next_values();
               EXPECT_TRUE(with(H5Dwrite, values.data()));
             },
             [&] { return with(H5Dread, array.data()); },
             [&] { EXPECT_EQ(array.values(), values); }}
      .run();
}

}  // namespace
}  // namespace suite::compression
