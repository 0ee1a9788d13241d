// Blocking calls, most of them too large for one window.
#include <arpa/inet.h>

#include "formats/pnetcdf/dataset.h"

namespace suite {
namespace {

// As doubles, a little more than 32 MiB.
constexpr MPI_Offset kLarge = 4 * kMiB + 1001;

TEST(Blocking, BytesAreSwappedInTheFileAndNotOnTheDevice) {
  Dataset file;
  const int variable = file.define(NC_INT, {4096 * ranks()});
  EXPECT_NC(ncmpi_enddef(file));
  const MPI_Offset start = 4096 * rank(), count = 4096;
  const Ints mine = counting(count, static_cast<int>(start));
  const Array array(mine);
  EXPECT_NC(ncmpi_put_vara_int_all(file, variable, &start, &count, array.data()));
  EXPECT_EQ(array.values(), mine);

  MPI_Offset offset = 0;
  EXPECT_NC(ncmpi_inq_varoffset(file, variable, &offset));
  Ints swapped = counting(count * ranks(), 0);
  for (int& value : swapped) value = static_cast<int>(htonl(value));
  const auto* expected = reinterpret_cast<const unsigned char*>(swapped.data());
  const Bytes bytes = file.bytes();
  EXPECT_BYTES(Bytes(bytes.begin() + offset, bytes.end()),
               Bytes(expected, expected + swapped.size() * sizeof(int)));
}

TEST(Blocking, HostAndEmptyRanksJoinTheRoundsOfARecordVariable) {
  for (const MPI_Offset records : {0, 1}) {
    // There the library hangs on host memory too.
    if (records == 0 && pnetcdf_is_at_least(15)) continue;
    expect_same_file([&](Dataset& file, Memory memory) {
      const int variable = file.define(NC_DOUBLE, {NC_UNLIMITED, kLarge / 5});
      EXPECT_NC(ncmpi_enddef(file));
      const bool large = rank() == 0;
      const MPI_Offset start[]{large ? 0 : 4 + rank(), 0}, count[]{large ? 5 : records, kLarge / 5};
      const Ints values = counting(count[0] * count[1] + 1, rank());
      const Array out(values, large ? memory : Memory::kHost);
      const Array in(Ints(values.size(), values.back()), large ? memory : Memory::kHost);
      EXPECT_NC(ncmpi_put_vara_int_all(file, variable, start, count, out.data()));
      EXPECT_NC(ncmpi_get_vara_int_all(file, variable, start, count, in.data()));
      EXPECT_TRUE(in.values() == values);
    });
  }
}

TEST(Blocking, ARankOnAScalarJoinsTheRounds) {
  expect_same_file([&](Dataset& file, Memory memory) {
    const int scalar = file.define(NC_INT, {});
    const int large = file.define(NC_DOUBLE, {kLarge});
    EXPECT_NC(ncmpi_enddef(file));
    const Ints values = counting(rank() == 0 ? kLarge : 1, 7);
    const Array out(values, memory), in(Ints(values.size()), memory);
    EXPECT_NC(ncmpi_put_var_int_all(file, rank() == 0 ? large : scalar, out.data()));
    EXPECT_NC(ncmpi_get_var_int_all(file, rank() == 0 ? large : scalar, in.data()));
    EXPECT_TRUE(in.values() == values);
  });
}

TEST(Blocking, StridedAndMappedRowsLongerThanAWindow) {
  constexpr MPI_Offset kRow = 2 * kMiB + 77;
  expect_same_file([&](Dataset& file, Memory memory) {
    const int variable = file.define(NC_DOUBLE, {4, kRow + 3});
    // Otherwise the MPI's data sieving leaves anything in the row between them.
    EXPECT_NC(ncmpi_def_var_fill(file, variable, 0, nullptr));
    EXPECT_NC(ncmpi_enddef(file));
    EXPECT_NC(ncmpi_begin_indep_data(file));
    if (rank() != 0) return;
    // The rows are in memory in reverse order, with a gap between them.
    const MPI_Offset start[]{1, 3}, count[]{2, kRow}, stride[]{2, 1}, imap[]{-(kRow + 1), 1};
    Ints values = counting(2 * kRow + 1, 1);
    const Array out(values, memory), in(Ints(values.size(), -1), memory);
    EXPECT_NC(
        ncmpi_put_varm_int(file, variable, start, count, stride, imap, out.data() + kRow + 1));
    EXPECT_NC(ncmpi_get_varm_int(file, variable, start, count, stride, imap, in.data() + kRow + 1));
    values[kRow] = -1;
    EXPECT_TRUE(in.values() == values);
  });
}

TEST(Blocking, AValueOutOfRangeDoesNotStopLaterRounds) {
  std::vector<std::vector<signed char>> narrowed;
  expect_same_file([&](Dataset& file, Memory memory) {
    const int variable = file.define(NC_SHORT, {kLarge});
    EXPECT_NC(ncmpi_enddef(file));
    std::vector<double> values(kLarge, 5);
    values[1] = 1e9;
    const Array out(values, memory);
    const Array in(std::vector<signed char>(kLarge), memory);
    EXPECT_EQ(ncmpi_put_var_double_all(file, variable, out.data()), NC_ERANGE);
    EXPECT_EQ(ncmpi_get_var_schar_all(file, variable, in.data()), NC_ERANGE);
    narrowed.push_back(in.values());
  });
  EXPECT_TRUE(narrowed[0] == narrowed[1]);
}

TEST(Blocking, OneCallMixesHostAndDeviceMemory) {
  expect_same_file([&](Dataset& file, Memory memory) {
    int variables[]{file.define(NC_FLOAT, {8}), file.define(NC_INT, {16})};
    EXPECT_NC(ncmpi_enddef(file));
    Ints host = counting(8, 1);
    const Array device(counting(8, 100), memory), in(Ints(16), memory);
    MPI_Aint addresses[2];
    MPI_Get_address(host.data(), &addresses[0]);
    MPI_Get_address(device.data(), &addresses[1]);
    MPI_Datatype both;
    // From a base on the host.
    addresses[1] -= addresses[0];
    addresses[0] = 0;
    const int lengths[]{8, 8};
    MPI_Type_create_hindexed(2, lengths, addresses, MPI_INT, &both);
    MPI_Type_commit(&both);
    void* out[]{host.data(), host.data()};
    const MPI_Offset counts[]{8, 1};
    const MPI_Datatype types[]{MPI_INT, both};
    EXPECT_NC(ncmpi_mput_var_all(file, 2, variables, out, counts, types));
    MPI_Type_free(&both);

    Ints back(8);
    int* into[]{back.data(), in.data()};
    EXPECT_NC(ncmpi_mget_var_int_all(file, 2, variables, into));
    EXPECT_EQ(back, host);
    EXPECT_EQ(in.values(), (Ints{1, 2, 3, 4, 5, 6, 7, 8, 100, 101, 102, 103, 104, 105, 106, 107}));
  });
}

// By hand, with one buffer for all variables, the 75 MiB of floats that PnetCDF keeps would wait.
TEST(Growth, PostedDoublesWaitAsFloats) {
  SKIP_IF(!PeakGrowth::measurable(), "the kernel cannot reset the high-water mark");
  constexpr MPI_Offset kElements = 3 * kMiB / 16;
  Dataset file;
  for (int i = 0; i < 100; ++i) file.define(NC_FLOAT, {kElements});
  EXPECT_NC(ncmpi_enddef(file));
  const Array array(counting<double>(kElements, 1));
  const PeakGrowth growth;
  for (int i = 0; i < 100; ++i) EXPECT_NC(ncmpi_iput_var_double(file, i, array.data(), nullptr));
  EXPECT_LE(growth.mebibytes(), 75 + 3);
  EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  Doubles found(kElements);
  EXPECT_NC(ncmpi_get_var_double_all(file, 99, found.data()));
  EXPECT_TRUE(found == array.values());
}

TEST(Growth, IsBoundedWithConversion) {
  SKIP_IF(!PeakGrowth::measurable(), "the kernel cannot reset the high-water mark");
  constexpr MPI_Offset kBytes = 256 * kMiB;
  Dataset file;
  int variable = file.define(NC_FLOAT, {kBytes / 4});
  EXPECT_NC(ncmpi_enddef(file));
  const auto buffer = allocate(Memory::kDevice, kBytes);
  const Ints page = counting(kMiB / 4, 0);
  for (MPI_Offset at = 0; at < kBytes; at += kMiB) buffer->upload(at, page.data(), kMiB);
  const PeakGrowth growth;
  EXPECT_NC(ncmpi_put_var_all(file, variable, buffer->data(), kBytes / 4, MPI_INT));
  EXPECT_NC(ncmpi_get_var_all(file, variable, buffer->data(), kBytes / 4, MPI_INT));
  MPI_Offset zero = 0, all = kBytes / 4;
  MPI_Offset *start = &zero, *count = &all;
  int* data = reinterpret_cast<int*>(buffer->data());
  EXPECT_NC(ncmpi_put_varn_int_all(file, variable, 1, &start, &count, data));
  EXPECT_LE(growth.mebibytes(), 32);
  EXPECT_NC(ncmpi_mget_var_int_all(file, 1, &variable, &data));
  EXPECT_LE(growth.mebibytes(), 128);
  Ints last(page.size());
  buffer->download(kBytes - kMiB, last.data(), kMiB);
  EXPECT_TRUE(last == page);
}

}  // namespace
}  // namespace suite
