// Memory datatypes, including those that the MPIs mishandle in host buffers.
#include <dlfcn.h>

#include <cstddef>

#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

// An MPICH built without Fortran lacks these.
#pragma weak MPI_Type_create_f90_real
#pragma weak MPI_Type_create_f90_complex
#pragma weak MPI_Type_create_f90_integer

namespace suite {
namespace {

void check_type(const Type& type, int count = 3) {
  for (const Call& call : calls_named(
           {"write_at", "read_at", "write_all", "read_all", "iwrite_at_all", "iread_shared"})) {
    check(in_rank_order(call, {type, count}));
    check(in_rank_order(call, {type, count}, chunks_of(29)));
  }
}

std::vector<Type> one_of_each(const Constructors& with) {
  const Type record = with.structure({1, 2, 3}, {0, 8, 26}, {MPI_CHAR, MPI_DOUBLE, MPI_SHORT});
  const std::vector<Distribution> spread{{MPI_DISTRIBUTE_CYCLIC, 2, 2},
                                         {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_DFLT_DARG, 3}};
  return {
      with.dup(record),
      with.contiguous(5, record),
      with.vector(4, 2, 3, MPI_INT),
      with.hvector(4, 2, -21, MPI_INT),
      with.indexed({2, 1, 3}, {7, 0, 2}, MPI_DOUBLE),
      with.hindexed({2, 1, 3}, {51, 0, 9}, MPI_DOUBLE),
      with.indexed_block(2, {9, 1, 4}, MPI_SHORT),
      with.hindexed_block(2, {19, 1, 8}, MPI_SHORT),
      with.structure({2, 1}, {100, 4}, {record, with.structure({1, 2}, {0, 8}, {MPI_INT, record})}),
      with.subarray({4, 5, 6}, {2, 3, 4}, {1, 2, 0}, MPI_ORDER_C, MPI_FLOAT),
      with.subarray({4, 5, 6}, {2, 3, 4}, {1, 2, 0}, MPI_ORDER_FORTRAN, MPI_FLOAT),
      with.darray(4, {7, 8}, spread, MPI_ORDER_C, MPI_INT),
      with.darray(2, {7, 8}, spread, MPI_ORDER_FORTRAN, MPI_INT),
      with.resized(with.vector(5, 1, 3, MPI_DOUBLE), 0, 8),
      with.resized(record, -8, 56),
  };
}

template <class Value>
Type pair_type(MPI_Datatype handle) {
  struct Pair {
    Value value;
    int index;
  };
  return {handle, {{0, sizeof(Value)}, {offsetof(Pair, index), sizeof(int)}}};
}

TEST(Datatypes, EveryConstructor) {
  for (const Type& type : one_of_each(make)) check_type(type);
}

TEST(Datatypes, EveryLargeCountConstructor) {
  SKIP_WITHOUT_LARGE_COUNTS();
  for (const Type& type : one_of_each(make_large)) check_type(type);
}

// mpi4py makes every type this way.
TEST(Datatypes, LargeCountConstructorsInAView) {
  SKIP_WITHOUT_LARGE_COUNTS();
  const Constructors& with = make_large;
  const Type pair = with.vector(2, 1, 2, MPI_INT);
  const std::vector<View> views{
      {0, MPI_INT, with.resized(MPI_INT, 0, 8)},
      {4, MPI_INT, make.resized(with.vector(3, 2, 4, MPI_INT), 0, 64)},
      {0, MPI_INT, with.subarray({4, 5}, {2, 3}, {1, 2}, MPI_ORDER_C, MPI_INT)},
      {0, MPI_INT, with.indexed({2, 1}, {0, 5}, MPI_INT)},
      {8, with.contiguous(2, MPI_INT), make.vector(3, 2, 4, MPI_INT)},
      {0, pair, make.vector(3, 1, 2, pair)},
  };
  for (const View& view : views) {
    for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
      for (const Call& call : calls_named({"write_at", "read_at", "write_all", "read_all"})) {
        check(in_rank_order(call, {MPI_INT, 24, memory, view}));
      }
    }
  }
}

TEST(Datatypes, PredefinedPairs) {
  check_type(pair_type<short>(MPI_SHORT_INT));
  check_type(pair_type<double>(MPI_DOUBLE_INT));
  check_type(make.vector(3, 2, 3, pair_type<long>(MPI_LONG_INT)));
}

TEST(Datatypes, FortranKinds) {
  if (dlsym(RTLD_DEFAULT, "MPI_Type_create_f90_real") == nullptr)
    GTEST_SKIP() << "this MPI was built without Fortran";
  MPI_Datatype real = MPI_DATATYPE_NULL;
  MPI_Datatype complex = MPI_DATATYPE_NULL;
  MPI_Datatype integer = MPI_DATATYPE_NULL;
  SUITE_MPI(MPI_Type_create_f90_real(15, MPI_UNDEFINED, &real));
  SUITE_MPI(MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &complex));
  SUITE_MPI(MPI_Type_create_f90_integer(9, &integer));
  check_type(real);
  check_type(make.structure({1, 2, 1}, {0, 16, 40}, {real, complex, integer}));
}

TEST(Datatypes, NegativeDisplacement) { check_type(make.hindexed({2}, {-4}, MPI_INT)); }

TEST(Datatypes, NegativeLowerBound) {
  check_type(make.resized(make.vector(2, 1, 2, MPI_INT), -4, 20));
}

TEST(Datatypes, NegativeExtent) { check_type(make.resized(MPI_INT, 0, -8), 40); }

TEST(Datatypes, HindexedOverASubarray) {
  check_type(
      make.hindexed({1, 2}, {8, 200}, make.subarray({4, 5}, {2, 3}, {1, 1}, MPI_ORDER_C, MPI_INT)));
}

TEST(Datatypes, ZeroLengthBlock) {
  check_type(make.indexed({1, 0, 2}, {0, 2, 3}, make.vector(2, 2, 4, MPI_INT)));
}

TEST(Datatypes, BytesInReverse) { check_type(make.vector(4, 1, -1, MPI_BYTE)); }

TEST(Datatypes, RepeatedElementsCanBeWritten) {
  check(in_rank_order(call_named("write_at"), {make.vector(100, 2, 0, MPI_INT), 2}));
  check(in_rank_order(call_named("write_at"), {make.vector(100, 300, 1, MPI_INT), 2}));
}

TEST(Datatypes, AReusedHandleIsDecodedAfresh) {
  const Bytes data = noise(256, 1);
  const auto buffer = buffer_holding(data);
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  for (int stride = 2; stride < 10; ++stride) {
    const Type type = make.vector(4, 1, stride, MPI_INT);
    EXPECT_MPI_SUCCESS(
        perform(call_named("write_at"), {file, 0, buffer->data(), 1, type.handle()}).error);
    EXPECT_MPI_SUCCESS(MPI_File_sync(file));
    EXPECT_BYTES(scratch.contents(), gather(data, 0, type.elements())) << type.text();
  }
}

TEST(Datatypes, BottomReachesAHostHeaderAndTwoDeviceArrays) {
  const Numbers sizes{24, 3000, 5000};
  const std::vector<Memory> kinds{Memory::kHost, Memory::kDevice, Memory::kDevice};
  const Pieces in_file{{0, 24}, {24, 3000}, {3024, 5000}};
  const Bytes old_file = noise(8024, 0);
  for (const Call& call : all_calls()) {
    SCOPED_TRACE(call.name);
    std::vector<std::unique_ptr<Buffer>> buffers;
    Numbers addresses;
    for (size_t i = 0; i < sizes.size(); ++i) {
      buffers.push_back(buffer_holding(noise(sizes[i], 1 + i), kinds[i]));
      addresses.push_back(reinterpret_cast<int64_t>(buffers[i]->data()));
    }
    const Type type = make.structure({6, 375, 1250}, addresses, {MPI_INT, MPI_DOUBLE, MPI_FLOAT});
    const Scratch scratch(old_file, MPI_COMM_SELF);
    File file(scratch, chunks_of(1000));
    const Outcome outcome = perform(call, {file, 0, MPI_BOTTOM, 1, type.handle()});
    file.close();
    EXPECT_MPI_SUCCESS(outcome.error);
    EXPECT_EQ(outcome.bytes(), type.size());
    for (size_t i = 0; i < sizes.size(); ++i) {
      const Bytes expected =
          call.writes ? noise(sizes[i], 1 + i) : gather(old_file, 0, {in_file[i]});
      EXPECT_BYTES(contents(*buffers[i]), expected) << "piece " << i;
      EXPECT_BYTES(scratch.read(in_file[i].offset, sizes[i]), expected) << "piece " << i;
    }
  }
}

}  // namespace
}  // namespace suite
