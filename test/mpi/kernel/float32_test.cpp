// gpuio_float32 and gpuio_float32_be. The expected bytes come from casts of one number at a time.
#include <cstring>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/harness/software_driver.h"
#include "mpi/harness/summary.h"
#include "mpi/model/type.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

const char* name_for(bool big) { return big ? "gpuio_float32_be" : "gpuio_float32"; }

template <class Value>
void append(Bytes& bytes, Value value, bool big = false) {
  const auto* first = reinterpret_cast<const unsigned char*>(&value);
  bytes.insert(bytes.end(), first, first + sizeof value);
  if (big) std::reverse(bytes.end() - sizeof value, bytes.end());
}

// Doubles of every exponent that matters to a float, as they are written, stored and read back.
struct Doubles {
  Doubles(int count, int seed, bool big) {
    const Bytes random = noise(size_t{8} * count, seed);
    for (int i = 0; i < count; ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, &random[size_t{8} * i], sizeof bits);
      const uint64_t exponent = i % 50 == 0 ? 0x7ff : 860 + bits % 300;
      bits = (bits & ~(uint64_t{0x7ff} << 52)) | exponent << 52;
      double value = 0;
      std::memcpy(&value, &bits, sizeof value);
      const volatile auto narrowed = static_cast<float>(value);
      append(given, value);
      append<float>(stored, narrowed, big);
      append(back, static_cast<double>(narrowed));
    }
  }

  Bytes given;
  Bytes stored;
  Bytes back;
};

void set_view(MPI_File file, bool big, const Type& filetype = MPI_DOUBLE, MPI_Offset start = 0) {
  SUITE_MPI(
      MPI_File_set_view(file, start, MPI_DOUBLE, filetype.handle(), name_for(big), MPI_INFO_NULL));
}

int count_in(const Outcome& outcome, MPI_Datatype type) {
  int count = 0;
  MPI_Get_count(&outcome.status, type, &count);
  return count;
}

TEST(Float32, EveryCallConvertsDeviceAndHostBuffers) {
  constexpr int kCount = 700;
  for (const bool big : {false, true}) {
    const Doubles own(kCount, 1, big);
    Bytes whole;
    for (int i = 0; i < ranks(); ++i)
      whole.insert(whole.end(), own.stored.begin(), own.stored.end());
    for (const Call& call : all_calls()) {
      const Memory memory = (rank() == 0) == big ? Memory::kHost : Memory::kDevice;
      SCOPED_TRACE(call.name + " " + name_for(big) + " " + name_of(memory));
      const auto buffer = buffer_holding(call.writes ? own.given : Bytes(own.given.size()), memory);
      const Scratch scratch(call.writes ? Bytes() : whole);
      File file(scratch, chunks_of(2000));
      set_view(file, big);
      const MPI_Offset offset = MPI_Offset{kCount} * rank();
      seek_for(call, file, call.shared() ? 0 : offset);
      const Outcome outcome = perform(call, {file, offset, buffer->data(), kCount, MPI_DOUBLE});
      EXPECT_MPI_SUCCESS(outcome.error);
      EXPECT_EQ(count_in(outcome, MPI_DOUBLE), kCount);
      barrier();
      if (call.position == Position::kIndividual) {
        EXPECT_EQ(file.position(), offset + kCount);
      } else if (call.shared()) {
        EXPECT_EQ(file.shared_position(), kCount * ranks());
      }
      file.close();
      EXPECT_BYTES(scratch.contents(), whole);
      EXPECT_BYTES(contents(*buffer), call.writes ? own.given : own.back);
    }
  }
}

// Each rank has some columns of a matrix, inside ghost cells. The last of three has none.
TEST(Float32, APortableFiletypeCountsInFloats) {
  constexpr int kRows = 90;
  constexpr int kColumns = 50;
  constexpr int kHeader = 3;
  const int owners = std::min(ranks(), 2);
  const bool idle = rank() >= owners;
  const Type inside =
      make.subarray({kRows + 2, kColumns + 2}, {kRows, kColumns}, {1, 1}, MPI_ORDER_C, MPI_DOUBLE);
  const Type place = idle ? make.contiguous(0, MPI_DOUBLE)
                          : make.subarray({kRows, int64_t{kColumns} * owners}, {kRows, kColumns},
                                          {0, int64_t{kColumns} * rank()}, MPI_ORDER_C, MPI_DOUBLE);
  Bytes expected(kHeader + size_t{4} * kRows * kColumns * owners);
  for (int owner = 0; owner < owners; ++owner) {
    const Bytes stored = Doubles(kRows * kColumns, owner, true).stored;
    for (size_t row = 0; row < kRows; ++row)
      std::copy_n(&stored[4 * row * kColumns], 4 * kColumns,
                  &expected[kHeader + 4 * (row * owners + owner) * kColumns]);
  }
  const Doubles own(kRows * kColumns, rank(), true);
  for (const char* strategy : {"native", "delegate"}) {
    for (const Call& call :
         calls_named({"write", "read", "write_all", "read_all", "iwrite_all", "iread_all"})) {
      SCOPED_TRACE(call.name + " " + strategy);
      Bytes image = noise(inside.extent(), 9);
      if (call.writes) scatter(own.given, image, 0, inside.elements());
      const auto buffer = buffer_holding(image);
      const Scratch scratch(call.writes ? Bytes() : expected);
      File file(scratch, {{"gpuio_collective", strategy}, {"cb_buffer_size", "10002"}});
      set_view(file, true, place, kHeader);
      EXPECT_MPI_SUCCESS(
          perform(call, {file, 0, buffer->data(), idle ? 0 : 1, inside.handle()}).error);
      file.close();
      if (!call.writes && !idle) scatter(own.back, image, 0, inside.elements());
      EXPECT_BYTES(scratch.contents(), expected);
      EXPECT_BYTES(contents(*buffer), image);
    }
  }
}

TEST(Float32, OnlyEightByteRealsChangeSize) {
  for (const bool big : {false, true}) {
    Bytes given;
    Bytes stored;
    Numbers places;
    std::vector<Type> types;
    const auto add = [&](MPI_Datatype type, auto in_file, auto... values) {
      places.push_back(static_cast<int64_t>(given.size()));
      types.emplace_back(type);
      (append(given, values), ...);
      (append(stored, static_cast<decltype(in_file)>(values), big), ...);
    };
    add(MPI_LONG, 0L, -0x0102030405060708L);
    add(MPI_DOUBLE, 0.F, 1.5);
    add(MPI_C_DOUBLE_COMPLEX, 0.F, 2.5, -3.5);
    add(MPI_C_FLOAT_COMPLEX, 0.F, 4.5F, 5.5F);
    add(MPI_INT, 0, 0x01020304);
    add(MPI_SHORT, short{}, short{0x0102});
    add(MPI_CHAR, 'a', 'g');
    if (MPI_DOUBLE_PRECISION != MPI_DATATYPE_NULL) add(MPI_DOUBLE_PRECISION, 0.F, 6.5);
    const Type record = make.structure(Numbers(types.size(), 1), places, types);
    const Scratch scratch({}, MPI_COMM_SELF);
    File file(scratch);
    SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, name_for(big), MPI_INFO_NULL));
    const auto from = buffer_holding(given);
    const auto to = buffer_holding(Bytes(given.size()));
    EXPECT_MPI_SUCCESS(
        perform(call_named("write_at"), {file, 0, from->data(), 1, record.handle()}).error);
    EXPECT_MPI_SUCCESS(
        perform(call_named("read_at"), {file, 0, to->data(), 1, record.handle()}).error);
    EXPECT_BYTES(scratch.contents(), stored);
    EXPECT_BYTES(contents(*to), given);
  }
}

TEST(Float32, TheViewAndExtentsAreReported) {
  const Scratch scratch(Bytes(100), MPI_COMM_SELF);
  const File file(scratch);
  const Type strided = make.vector(3, 1, 2, MPI_DOUBLE);
  const auto extent = [&](const Type& type) {
    MPI_Aint bytes = 0;
    SUITE_MPI(MPI_File_get_type_extent(file, type.handle(), &bytes));
    return bytes;
  };
  set_view(file, true, strided, 16);
  EXPECT_EQ(extent(MPI_DOUBLE), 4);
  EXPECT_EQ(extent(MPI_LONG), 8);
  EXPECT_EQ(extent(strided), 20);
  EXPECT_EQ(extent(make.hvector(3, 1, 16, MPI_DOUBLE)), 36);
  MPI_Offset byte = 0;
  SUITE_MPI(MPI_File_get_byte_offset(file, 4, &byte));
  EXPECT_EQ(byte, 16 + 20 + 8);

  MPI_Offset start = 0;
  MPI_Datatype etype = MPI_DATATYPE_NULL;
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
  char name[MPI_MAX_DATAREP_STRING];
  int size = 0;
  SUITE_MPI(MPI_File_get_view(file, &start, &etype, &filetype, name));
  MPI_Type_size(filetype, &size);
  MPI_Type_free(&filetype);
  EXPECT_EQ(std::tuple(start, etype, size, std::string(name)),
            std::tuple(16, MPI_DOUBLE, 24, "gpuio_float32_be"));

  SUITE_MPI(MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL));
  EXPECT_EQ(extent(strided), 40);
}

TEST(Float32, AShortReadStopsAtTheLastWholeNumber) {
  const Doubles own(100, 1, false);
  const Scratch scratch(Bytes(own.stored.begin(), own.stored.begin() + 42), MPI_COMM_SELF);
  const File file(scratch);
  set_view(file, false);
  for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
    Bytes expected(800, 7);
    const auto buffer = buffer_holding(expected, memory);
    EXPECT_EQ(count_in(perform(call_named("read_at"), {file, 0, buffer->data(), 100, MPI_DOUBLE}),
                       MPI_DOUBLE),
              10);
    std::copy_n(own.back.begin(), 80, expected.begin());
    EXPECT_BYTES(contents(*buffer), expected);
  }
}

TEST(Kernel, NarrowsAndWidensSoThatOnlyFloatsCrossTheLink) {
  const Type inside = make.subarray({42, 42, 42}, {40, 40, 40}, {1, 1, 1}, MPI_ORDER_C, MPI_DOUBLE);
  const Doubles own(40 * 40 * 40, 1, true);
  Bytes image = noise(inside.extent(), 2);
  scatter(own.given, image, 0, inside.elements());
  const auto buffer = buffer_holding(image);
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, with_summary());
  set_view(file, true);
  const DriverMeter meter;
  for (const Call& call : calls_named({"write_at", "read_at"}))
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), 1, inside.handle()}).error);
  EXPECT_EQ(meter.read().copies, 0U);
  EXPECT_EQ(Summary([&] { file.close(); }, MPI_COMM_SELF).bytes("kernel"), 2 * inside.size());
  EXPECT_BYTES(scratch.contents(), own.stored);
  scatter(own.back, image, 0, inside.elements());
  EXPECT_BYTES(contents(*buffer), image);
}

}  // namespace
}  // namespace suite
