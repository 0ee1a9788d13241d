// Files of all ranks. These expect windows of 4 KiB.
#include "formats/netcdf/harness.h"

namespace suite {
namespace {

// Each rank has a row. The first rank's part of it takes more windows than the others'.
struct Row {
  static constexpr size_t kLength = 1500;
  size_t start[2] = {static_cast<size_t>(rank()), 0};
  size_t count[2] = {1, rank() == 0 ? kLength : 300};
};

void sweep(Pass& pass, int variable, const Row& row) {
  const size_t size = row.count[1];
  const Doubles right = counting<double>(size, 1);
  const Array device(right);
  Doubles host;
  const auto move = [&](auto call, double* data) {
    return call(pass, variable, row.start, row.count, data) == NC_NOERR;
  };
  FaultSweep{[&] { EXPECT_TRUE(move(nc_put_vara_double, (host = Doubles(size)).data())); },
             [&] { return move(nc_put_vara_double, device.data()); },
             [&] { EXPECT_TRUE(move(nc_get_vara_double, host.data()) && host == right); }}
      .run();
  FaultSweep{[&] { device.buffer().upload(0, Doubles(size).data(), 8 * size); },
             [&] { return move(nc_get_vara_double, device.data()); },
             [&] { EXPECT_TRUE(device.values() == right); }}
      .run();
}

TEST(Sweep, OneProcess) {
  SKIP_ON_REAL_GPU();
  SKIP_IF(ranks() > 1, "needs one rank");
  Pass pass(Memory::kDevice, kNetcdf4);
  sweep(pass, pass.define(NC_FLOAT, {1, Row::kLength}), {});
}

#if NC_HAS_PARALLEL4
const Format kParallel4{NC_NETCDF4, true};

std::vector<Format> parallel_formats() {
  if (NC_HAS_PNETCDF) return {kParallel4, {NC_64BIT_DATA, true}};
  return {kParallel4};
}

void write_and_read(Pass& pass, int variable) {
  const Row row;
  EXPECT_NC(nc_put_vara_double(pass, variable, row.start, row.count,
                               pass.buffer(counting<double>(row.count[1], rank()))));
  EXPECT_NC(
      nc_get_vara_double(pass, variable, row.start, row.count, pass.buffer(Doubles(row.count[1]))));
}

TEST(Parallel, RanksWithUnequalPartsAndMemories) {
  for (const nc_type type : {NC_FLOAT, NC_DOUBLE}) {
    for (const int on_host : {-1, 0, 1}) {
      compare(parallel_formats(), [&](Pass& pass) {
        if (rank() == on_host) pass.memory = Memory::kHost;
        const size_t rows = ranks();
        const int fixed = pass.define(type, {rows, Row::kLength});
        const int records = pass.define(type, {NC_UNLIMITED, Row::kLength});
        EXPECT_NC(nc_enddef(pass));
        write_and_read(pass, fixed);
        for (const int variable : {fixed, records}) {
          EXPECT_NC(nc_var_par_access(pass, variable, NC_COLLECTIVE));
          write_and_read(pass, variable);
        }
      });
    }
  }
}

TEST(Parallel, TheFirstReadOfAVariableWithAnEmptyRank) {
  compare({kParallel4}, [](Pass& pass) {
    const int variable = pass.define(NC_FLOAT, {static_cast<size_t>(ranks()), Row::kLength});
    write_and_read(pass, variable);
    pass.reopen_in_parallel();
    EXPECT_NC(nc_var_par_access(pass, variable, NC_COLLECTIVE));
    Row row;
    double* data = pass.buffer(Doubles(Row::kLength));
    if (rank() != 0) row.count[1] = 0;
    EXPECT_NC(
        nc_get_vara_double(pass, variable, row.start, row.count, rank() == 0 ? data : nullptr));
  });
}

TEST(Parallel, AFilterMakesAVariableCollective) {
  compare({kParallel4}, [](Pass& pass) {
    const int variable = pass.define(NC_FLOAT, {static_cast<size_t>(ranks()), Row::kLength});
    EXPECT_NC(nc_var_par_access(pass, variable, NC_INDEPENDENT));
    EXPECT_NC(nc_def_var_chunking(pass, variable, NC_CHUNKED, Sizes{1, 250}.data()));
    EXPECT_NC(nc_def_var_deflate(pass, variable, 1, 1, 1));
    write_and_read(pass, variable);
  });
}

TEST(Parallel, OneRankWritesAnIndependentVariableAlone) {
  compare(parallel_formats(), [](Pass& pass) {
    const int variable = pass.define(NC_FLOAT, {3000});
    EXPECT_NC(nc_enddef(pass));
    if (rank() != 0) return;
    EXPECT_NC(nc_put_var_double(pass, variable, pass.buffer(counting<double>(3000, 1))));
  });
}

// netCDF then finds the number of records by a collective, in an independent read too.
TEST(Parallel, AnIndependentReadBesideACollectiveVariable) {
  compare({kParallel4}, [](Pass& pass) {
    const Ints dimensions{pass.dimension(NC_UNLIMITED), pass.dimension(Row::kLength)};
    const int written = pass.define_over(NC_FLOAT, dimensions);
    const int unwritten = pass.define_over(NC_FLOAT, dimensions);
    EXPECT_NC(nc_var_par_access(pass, written, NC_COLLECTIVE));
    write_and_read(pass, written);
    const Row row;
    EXPECT_NC(nc_get_vara_double(pass, unwritten, row.start, row.count,
                                 pass.buffer(Doubles(row.count[1]))));
  });
}

TEST(Parallel, AMapOnTheHostBesideOneOnTheDevice) {
  compare(parallel_formats(), [](Pass& pass) {
    if (rank() == 0) pass.memory = Memory::kHost;
    const int variable = pass.define(NC_INT, {3U * ranks(), 4});
    EXPECT_NC(nc_enddef(pass));
    EXPECT_NC(nc_var_par_access(pass, variable, NC_COLLECTIVE));
    const size_t start[]{3U * rank(), 0}, count[]{3, 4};
    const ptrdiff_t imap[]{1, 3};
    EXPECT_NC(nc_put_varm_int(pass, variable, start, count, nullptr, imap,
                              pass.buffer(counting(12, 100 * rank()))));
  });
}

TEST(Sweep, ACollective) {
  SKIP_ON_REAL_GPU();
  Pass pass(Memory::kDevice, kParallel4);
  const int variable = pass.define(NC_FLOAT, {NC_UNLIMITED, Row::kLength});
  EXPECT_NC(nc_var_par_access(pass, variable, NC_COLLECTIVE));
  sweep(pass, variable, {});
}
#else
TEST(Parallel, All) { GTEST_SKIP() << "needs a parallel netCDF"; }
#endif

}  // namespace
}  // namespace suite
