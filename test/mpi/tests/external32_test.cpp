// The expected bytes are written out from the standard's description of external32.
#include <complex>
#include <cstddef>
#include <cstring>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/model/type.h"

namespace suite {
namespace {

struct Record {
  char letter;
  long narrowed;
  short small;
  long double quad;
  std::complex<float> pair;
  double real;
  unsigned long positive;
  long long wide;
};

constexpr int kRecords = 7;
constexpr int kRecordBytes = 51;

Bytes repeat(const Bytes& bytes, int times) {
  Bytes all;
  for (int i = 0; i < times; ++i) all.insert(all.end(), bytes.begin(), bytes.end());
  return all;
}

Bytes encoded_records(int count) {
  // clang-format off
  return repeat({'g',
                 0xff, 0xfe, 0x1d, 0xc0,
                 0x12, 0x34,
                 0xc0, 0x00, 0x40, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                 0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0,
                 0x3f, 0xf8, 0, 0, 0, 0, 0, 0,
                 0xfe, 0xdc, 0xba, 0x98,
                 1, 2, 3, 4, 5, 6, 7, 8}, count);
  // clang-format on
}

constexpr Record kRecord{'g',           -123456, 0x1234,     -2.5L,
                         {1.0F, -2.0F}, 1.5,     0xfedcba98, 0x0102030405060708};

Type record_type() {
  const Type fields =
      make.structure(Numbers(8, 1),
                     {offsetof(Record, letter), offsetof(Record, narrowed), offsetof(Record, small),
                      offsetof(Record, quad), offsetof(Record, pair), offsetof(Record, real),
                      offsetof(Record, positive), offsetof(Record, wide)},
                     {MPI_CHAR, MPI_LONG, MPI_SHORT, MPI_LONG_DOUBLE, MPI_C_FLOAT_COMPLEX,
                      MPI_DOUBLE, MPI_UNSIGNED_LONG, MPI_LONG_LONG});
  return make.resized(fields, 0, sizeof(Record));
}

// Fields are compared by value, since a long double has padding of its own.
void expect_record(const unsigned char* bytes) {
  Record record{};
  std::memcpy(&record, bytes, sizeof record);
  const auto fields = [](const Record& r) {
    return std::tie(r.letter, r.narrowed, r.small, r.quad, r.pair, r.real, r.positive, r.wide);
  };
  EXPECT_TRUE(fields(record) == fields(kRecord));
}

template <class Value>
Bytes native(const std::vector<Value>& values) {
  const auto* first = reinterpret_cast<const unsigned char*>(values.data());
  return {first, first + values.size() * sizeof(Value)};
}

Outcome transfer_records(const Call& call, const Scratch& scratch, Buffer& buffer) {
  File file(scratch, chunks_of(37));
  SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
  const MPI_Offset offset = MPI_Offset{rank()} * kRecords * kRecordBytes;
  seek_for(call, file, call.shared() ? 0 : offset);
  const Outcome outcome =
      perform(call, {file, offset, buffer.data(), kRecords, record_type().handle()});
  barrier();
  if (call.position == Position::kIndividual) {
    EXPECT_EQ(file.position(), offset + MPI_Offset{kRecords} * kRecordBytes);
  } else if (call.shared()) {
    EXPECT_EQ(file.shared_position(), ranks() * kRecords * kRecordBytes);
  }
  return outcome;
}

int instances(const Outcome& outcome, const Type& type) {
  int count = 0;
  MPI_Get_count(&outcome.status, type.handle(), &count);
  return count;
}

TEST(External32, MixedStructsInEveryCall) {
  const Bytes encoded = encoded_records(ranks() * kRecords);
  for (const Call& call : all_calls()) {
    SCOPED_TRACE(call.name);
    const Scratch scratch(call.writes ? Bytes() : encoded);
    const auto buffer =
        buffer_holding(native(std::vector<Record>(kRecords, call.writes ? kRecord : Record{})));
    const Outcome outcome = transfer_records(call, scratch, *buffer);
    EXPECT_MPI_SUCCESS(outcome.error);
    EXPECT_EQ(instances(outcome, record_type()), kRecords);
    EXPECT_BYTES(scratch.contents(), encoded);
    const Bytes records = contents(*buffer);
    for (int i = 0; i < kRecords; ++i) expect_record(&records[i * sizeof(Record)]);
  }
}

// Past a megabyte gpuio stores the bytes itself. The file of a read ends before the buffer does.
TEST(External32, MixedStructsOfMoreThanAMegabyte) {
  constexpr int kMany = 25'000;
  const Bytes encoded = encoded_records(kMany);
  for (const Call& call : calls_where([](const Call& call) { return !call.shared(); })) {
    SCOPED_TRACE(call.name);
    const int count = call.writes ? kMany : kMany + 3;
    const Scratch scratch(call.writes ? Bytes() : encoded, MPI_COMM_SELF);
    const auto buffer =
        buffer_holding(native(std::vector<Record>(count, call.writes ? kRecord : Record{})));
    const File file(scratch);
    SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    const Outcome outcome = perform(call, {file, 0, buffer->data(), count, record_type().handle()});
    EXPECT_MPI_SUCCESS(outcome.error);
    EXPECT_EQ(instances(outcome, record_type()), kMany);
    EXPECT_BYTES(scratch.contents(), encoded);
    const Bytes records = contents(*buffer);
    for (int i = 0; i < kMany && !HasFailure(); ++i) expect_record(&records[i * sizeof(Record)]);
  }
}

TEST(External32, AShortReadCountsNativeElements) {
  for (const Call& call : calls_where([](const Call& call) { return !call.writes; })) {
    SCOPED_TRACE(call.name);
    const Scratch scratch({0, 0, 1, 2, 0xff, 0xff, 0xff, 0xfd, 0, 0, 0, 7}, MPI_COMM_SELF);
    const auto buffer = buffer_holding(native<long>({9, 9, 9, 9, 9}));
    const File file(scratch);
    SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    const Outcome outcome = perform(call, {file, 0, buffer->data(), 5, MPI_LONG});
    EXPECT_MPI_SUCCESS(outcome.error);
    EXPECT_EQ(instances(outcome, MPI_LONG), 3);
    EXPECT_BYTES(contents(*buffer), native<long>({258, -3, 7, 9, 9}));
  }
}

TEST(External32, OffsetsCountEtypesAsTheFileStoresThem) {
  for (const Call& call : calls_where([](const Call& call) { return call.writes; })) {
    SCOPED_TRACE(call.name);
    const Scratch scratch(Bytes(4, 0xaa), MPI_COMM_SELF);
    const auto buffer = buffer_holding(native<long>({258, -3, 7}));
    File file(scratch);
    SUITE_MPI(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL));
    seek_for(call, file, 1);
    const Outcome outcome = perform(call, {file, 1, buffer->data(), 3, MPI_LONG});
    file.close();
#ifdef OPEN_MPI
    // It would misplace the data, and nothing else can move its shared pointer atomically.
    if (call.shared() && !call.collective) {
      const std::string text = error_string(outcome.error);
      EXPECT_NE(text.find("move the shared pointer without it"), std::string::npos) << text;
      EXPECT_BYTES(scratch.contents(), Bytes(4, 0xaa));
      continue;
    }
#endif
    EXPECT_MPI_SUCCESS(outcome.error);
    EXPECT_BYTES(scratch.contents(),
                 {0xaa, 0xaa, 0xaa, 0xaa, 0, 0, 1, 2, 0xff, 0xff, 0xff, 0xfd, 0, 0, 0, 7});
  }
}

TEST(External32, TheExtentOfATypeIsWhatIsStored) {
  const Scratch scratch;
  const File file(scratch);
  SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
  const std::vector<std::pair<Type, MPI_Aint>> extents{{MPI_LONG, 4},
                                                       {MPI_UNSIGNED_LONG, 4},
                                                       {MPI_LONG_LONG, 8},
                                                       {MPI_INT, 4},
                                                       {MPI_LONG_DOUBLE, 16},
                                                       {make.contiguous(3, MPI_LONG), 12},
                                                       {make.vector(2, 1, 3, MPI_LONG), 16}};
  for (const auto& [type, stored] : extents) {
    MPI_Aint extent = 0;
    EXPECT_MPI_SUCCESS(MPI_File_get_type_extent(file, type.handle(), &extent));
    EXPECT_EQ(extent, stored) << type.text();
  }
}

}  // namespace
}  // namespace suite
