// Lists of slabs and of variables, in many rounds. These expect windows of 4 KiB.
#include "formats/pnetcdf/dataset.h"
#include "mpi/harness/file_spy.h"

namespace suite {
namespace {

// PnetCDF 1.15.0 hangs if one rank's put on a record variable has a count of zero.
TEST(Windows, ARankWithFewerRoundsOnARecordVariable) {
  expect_same_file([&](Dataset& file, Memory memory) {
    const int variable = file.define(NC_INT, {NC_UNLIMITED, 500});
    EXPECT_NC(ncmpi_enddef(file));
    const MPI_Offset start[]{rank() == 0 ? 0 : 8 + rank(), 0}, count[]{rank() == 0 ? 9 : 1, 500};
    const Array out(counting(count[0] * 500, rank()), memory);
    EXPECT_NC(ncmpi_put_vara_int_all(file, variable, start, count, out.data()));
  });
}

TEST(Windows, SlabsOfEverySizeInOneList) {
  expect_same_file([&](Dataset& file, Memory memory) {
    const int variable = file.define(NC_FLOAT, {NC_UNLIMITED, 3000});
    EXPECT_NC(ncmpi_def_var_fill(file, variable, 0, nullptr));
    EXPECT_NC(ncmpi_enddef(file));
    Offsets lengths{1, 0, 300, 300, 3000, 0, 2000, 7, 511, 1};
    lengths.resize(rank() == 0 ? 10 : 4);
    std::vector<Offsets> slabs;
    for (MPI_Offset record = 0; record < 10 * ranks(); ++record)
      EXPECT_NC(ncmpi_fill_var_rec(file, variable, record));
    for (const MPI_Offset length : lengths)
      slabs.push_back({10 * rank() + static_cast<MPI_Offset>(slabs.size()), 0, 1, length});
    std::vector<MPI_Offset*> starts, counts;
    for (Offsets& slab : slabs) starts.push_back(slab.data()), counts.push_back(&slab[2]);
    const int num = static_cast<int>(slabs.size());
    const Doubles values = counting<double>(std::accumulate(lengths.begin(), lengths.end(), 0L), 1);
    const Array out(values, memory), in(Doubles(values.size()), memory);
    EXPECT_NC(
        ncmpi_put_varn_double_all(file, variable, num, starts.data(), counts.data(), out.data()));
    EXPECT_NC(
        ncmpi_get_varn_double_all(file, variable, num, starts.data(), counts.data(), in.data()));
    EXPECT_TRUE(in.values() == values);
  });
}

// Lengths are multiples of 4, since data sieving may leave anything in the padding after text.
// Each rank writes variables of its own, of alternating types. Returns the requests of all ranks.
int write_and_read_batch(Dataset& file, Memory memory, const Offsets& lengths) {
  Ints variables;
  std::vector<Array<double>> out, in;
  std::vector<void*> from, into;
  std::vector<MPI_Datatype> types;
  for (int owner = 0; owner < ranks(); ++owner) {
    for (size_t i = 0; i < lengths.size(); ++i) {
      const MPI_Offset length = lengths[i];
      const bool text = i % 2 == 0;
      const int id = file.define(text ? NC_CHAR : NC_FLOAT, {length});
      if (owner != rank()) continue;
      variables.push_back(id);
      types.push_back(text ? MPI_CHAR : MPI_DOUBLE);
      from.push_back(out.emplace_back(counting<double>(length, id), memory).data());
      into.push_back(in.emplace_back(Doubles(length), memory).data());
    }
  }
  EXPECT_NC(ncmpi_set_fill(file, NC_FILL, nullptr));
  EXPECT_NC(ncmpi_enddef(file));
  const int num = static_cast<int>(lengths.size());
  const FileSpy spy(file.path());
  EXPECT_NC(
      ncmpi_mput_var_all(file, num, variables.data(), from.data(), lengths.data(), types.data()));
  int writes = static_cast<int>(spy.transfers().size());
  EXPECT_NC(
      ncmpi_mget_var_all(file, num, variables.data(), into.data(), lengths.data(), types.data()));
  for (int i = 1; i < num; i += 2) EXPECT_TRUE(in[i].values() == out[i].values()) << i;
  MPI_Allreduce(MPI_IN_PLACE, &writes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return writes;
}

TEST(Windows, VariablesOfEverySizeInOneBatch) {
  expect_same_file([](Dataset& file, Memory memory) {
    write_and_read_batch(file, memory, {4, 100, 9004, 2000, 4, 1, 12, 400, 20, 400});
  });
}

TEST(Windows, ABatchTakesNoMoreRequestsThanFromTheHost) {
  Ints requests;
  expect_same_file([&](Dataset& file, Memory memory) {
    requests.push_back(write_and_read_batch(file, memory, Offsets(40, 12)));
  });
  EXPECT_GT(requests[1], 0);
  EXPECT_LE(requests[1], requests[0]);
}

TEST(Windows, DoublesOutOfRangeAreLeftToPnetcdf) {
  expect_same_file([&](Dataset& file, Memory memory) {
    const int blocking = file.define(NC_FLOAT, {4000});
    const int posted = file.define(NC_FLOAT, {4000});
    EXPECT_NC(ncmpi_enddef(file));
    const Array out(awkward_doubles(4000, 3000), memory);
    EXPECT_EQ(ncmpi_put_var_double_all(file, blocking, out.data()), NC_ERANGE);
    EXPECT_EQ(ncmpi_iput_var_double(file, posted, out.data(), nullptr), NC_ERANGE);
    EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  });
}

TEST(Windows, AttributesAndFillValues) {
  expect_same_file([&](Dataset& file, Memory memory) {
    const int id = file.define(NC_INT, {4});
    const Array values(Doubles{1, 2, 3}, memory);
    const Array text(std::vector{'h', 'i'}, memory);
    const Array fill(Ints{-5}, memory), in(Ints(5, 9), memory);
    EXPECT_NC(ncmpi_put_att_double(file, id, "a", NC_SHORT, 3, values.data()));
    EXPECT_NC(ncmpi_put_att(file, id, "b", NC_DOUBLE, 3, values.data()));
    EXPECT_NC(ncmpi_put_att_text(file, NC_GLOBAL, "c", 2, text.data()));
    EXPECT_NC(ncmpi_def_var_fill(file, id, 0, fill.data()));
    EXPECT_NC(ncmpi_enddef(file));
    EXPECT_NC(ncmpi_get_att_int(file, id, "a", in.data()));
    int no_fill = 1;
    EXPECT_NC(ncmpi_inq_var_fill(file, id, &no_fill, in.data() + 3));
    EXPECT_EQ(in.values(), (Ints{1, 2, 3, -5, 9}));
    EXPECT_EQ(ncmpi_get_att(file, id, "absent", in.data()), NC_ENOTATT);
  });
}

// 1.15 has a driver that bypasses MPI-IO, and earlier releases ignore the hint.
TEST(Windows, HintsAndStatisticsApplyOnEitherDriver) {
  for (const char* driver : {"gio", "mpiio"}) {
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "nc_driver", driver);
    MPI_Info_set(hints, "gpuio_stats", "json");
    Dataset file(hints);
    MPI_Info_free(&hints);
    const int id = file.define(NC_INT, {2000});
    EXPECT_NC(ncmpi_enddef(file));
    EXPECT_NC(ncmpi_put_var_int_all(file, id, Array(Ints(2000)).data()));
    expect_in_summary([&] { EXPECT_NC(file.close()); }, R"("pipeline":{"calls":2,"bytes":16000})");
  }
}

TEST(Windows, DataThatIsWrittenBehindSurvivesAGrowingHeader) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "nc_driver", "mpiio");
  MPI_Info_set(hints, "gpuio_stats", "json");
  MPI_Info_set(hints, "gpuio_write_behind", "8M");
  Dataset file(hints);
  MPI_Info_free(&hints);
  const MPI_Offset count = 2000, start = count * rank();
  const int id = file.define(NC_INT, {count * ranks()});
  EXPECT_NC(ncmpi_enddef(file));
  EXPECT_NC(ncmpi_put_vara_int_all(file, id, &start, &count,
                                   Array(counting(count, static_cast<int>(start))).data()));
  EXPECT_NC(ncmpi_redef(file));
  EXPECT_NC(ncmpi_put_att_int(file, id, "long", NC_INT, 5000, Ints(5000).data()));
  EXPECT_NC(ncmpi_enddef(file));
  Ints found(count * ranks());
  EXPECT_NC(ncmpi_get_var_int_all(file, id, found.data()));
  EXPECT_TRUE(found == counting(found.size(), 0));
  expect_in_summary([&] { EXPECT_NC(file.close()); }, R"("deferred":{"calls":4,"bytes":16000})");
}

TEST(Sweep, BlockingCalls) {
  SKIP_ON_REAL_GPU();
  Dataset file;
  int id = file.define(NC_FLOAT, {NC_UNLIMITED, 1500});
  EXPECT_NC(ncmpi_enddef(file));
  const MPI_Offset size = rank() == 0 ? 1500 : 300;
  MPI_Offset start[]{rank(), 0}, count[]{1, size};
  MPI_Offset *starts = start, *counts = count;
  const Doubles right = counting<double>(size, 1);
  const Array device(right);
  double* data = device.data();
  Doubles host;
  FaultSweep{[&] {
               host = Doubles(size);
               EXPECT_NC(ncmpi_put_vara_double_all(file, id, start, count, host.data()));
             },
             [&] { return ncmpi_put_vara_double_all(file, id, start, count, data) == NC_NOERR; },
             [&] {
               EXPECT_NC(ncmpi_get_vara_double_all(file, id, start, count, host.data()));
               EXPECT_TRUE(host == right);
             }}
      .run();
  FaultSweep{
      [&] { device.buffer().upload(0, Doubles(size).data(), 8 * size); },
      [&] { return ncmpi_mget_vara_double_all(file, 1, &id, &starts, &counts, &data) == NC_NOERR; },
      [&] { EXPECT_TRUE(device.values() == right); }}
      .run();
}

}  // namespace
}  // namespace suite
