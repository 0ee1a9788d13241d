#include "formats/pnetcdf/dataset.h"

namespace suite {
namespace {

TEST(Failures, BadArgumentsGetTheLibrarysStatusAndMoveNothing) {
  std::vector<Ints> statuses;
  expect_same_file([&](Dataset& file, Memory memory) {
    const int id = file.define(NC_INT, {8});
    EXPECT_NC(ncmpi_enddef(file));
    const Ints old = counting(8, 50);
    EXPECT_NC(ncmpi_put_var_int_all(file, id, counting(8, 1).data()));
    const Array array(old, memory);
    int* data = array.data();
    const MPI_Offset zero = 0, four = 4, beyond = 9000000, negative = -1;
    int request = 0;
    statuses.push_back({
        ncmpi_get_vara_int_all(file, id, &zero, &beyond, data),
        ncmpi_put_vara_int_all(file, id, &zero, &beyond, data),
        ncmpi_get_vara_int_all(file, id, &beyond, &four, data),
        ncmpi_get_vara_int_all(file, id, &zero, &negative, data),
        ncmpi_get_vara_int_all(file, id, nullptr, &four, data),
        ncmpi_get_vara_int_all(file, id, &zero, nullptr, data),
        ncmpi_get_vars_int_all(file, id, &zero, &four, &zero, data),
        ncmpi_get_var_int_all(file, id + 1, data),
        ncmpi_get_var_int_all(-1, id, data),
        ncmpi_get_var_int(file, id, data),
        ncmpi_get_var_text_all(file, id, reinterpret_cast<char*>(data)),
        // 1.15.0 aborts on this one, on host memory too.
        pnetcdf_is_at_least(15) ? NC_ECHAR : ncmpi_get_var_all(file, id, data, 8, MPI_CHAR),
        ncmpi_get_var_all(file, id, data, 7, MPI_INT),
        ncmpi_get_varn_int_all(file, id, 1, nullptr, nullptr, data),
        ncmpi_iget_vara_int(file, id, &four, &beyond, data, &request),
        ncmpi_bput_var_int(file, id, data, &request),
    });
    EXPECT_EQ(array.values(), old);
  });
  EXPECT_EQ(statuses[1], statuses[0]);
  EXPECT_EQ(std::count(statuses[1].begin(), statuses[1].end(), NC_NOERR), 0);
}

TEST(Failures, ACollectiveCallInTheWrongModeWaitsForNobody) {
  Dataset file;
  const int id = file.define(NC_INT, {8});
  EXPECT_NC(ncmpi_enddef(file));
  EXPECT_NC(ncmpi_begin_indep_data(file));
  if (rank() == 0) {
    EXPECT_EQ(ncmpi_put_var_int_all(file, id, Array(Ints(8)).data()), NC_EINDEP);
  }
}

TEST(Failures, ARankThatOverrunsItsAllocationFailsTheCallOnAll) {
  Dataset file;
  int id = file.define(NC_INT, {kMiB});
  EXPECT_NC(ncmpi_enddef(file));
  const Ints values = counting(rank() == 0 ? 8 : kMiB, 1);
  const Array array(values);
  int* data = array.data();
  MPI_Offset zero = 0, all = kMiB;
  MPI_Offset *start = &zero, *count = &all;
  EXPECT_EQ(ncmpi_put_var_int_all(file, id, data), NC_EINVAL);
  EXPECT_EQ(ncmpi_get_varn_int_all(file, id, 1, &start, &count, data), NC_EINVAL);
  EXPECT_EQ(ncmpi_mget_var_int_all(file, 1, &id, &data), NC_EINVAL);
  EXPECT_TRUE(array.values() == values);
}

TEST(Failures, CoordinatesInOneRanksDeviceMemory) {
  Dataset file;
  int id = file.define(NC_INT, {8});
  EXPECT_NC(ncmpi_enddef(file));
  const Array device(Offsets{1});
  MPI_Offset one = 1;
  MPI_Offset *good = &one, *bad = rank() == 0 ? device.data() : good;
  int value = 0;
  int* data = &value;
  EXPECT_EQ(ncmpi_put_vara_int_all(file, id, bad, good, data), NC_EINVAL);
  EXPECT_EQ(ncmpi_get_varn_int_all(file, id, 1, &good, &bad, data), NC_EINVAL);
  EXPECT_EQ(ncmpi_mget_vara_int_all(file, 1, &id, &bad, &good, &data), NC_EINVAL);
  const Array list(std::vector{good});
  EXPECT_EQ(ncmpi_iput_varn_int(file, id, 1, list.data(), &good, data, nullptr), NC_EINVAL);
  // The CPU can read managed memory.
  SKIP_WITHOUT(Memory::kManaged);
  EXPECT_NC(
      ncmpi_put_vara_int_all(file, id, Array(Offsets{1}, Memory::kManaged).data(), good, data));
}

TEST(Failures, AFaultInTheThirdRoundReachesEveryRank) {
  SKIP_ON_REAL_GPU();
  const MPI_Offset count = 4 * kMiB, start = count * rank();
  Dataset file;
  const int id = file.define(NC_DOUBLE, {count * ranks()});
  EXPECT_NC(ncmpi_enddef(file));
  const Array array(Ints(count, 2));
  const auto with_fault = [&](auto function) {
    std::optional<DriverFault> fault;
    if (rank() == 0) fault.emplace(SOFTGPU_ANY_COPY, 3, SOFTGPU_FAIL_ONCE);
    return function(file, id, &start, &count, array.data());
  };
  EXPECT_EQ(with_fault(ncmpi_put_vara_int_all), NC_EWRITE);
  EXPECT_EQ(with_fault(ncmpi_get_vara_int_all), NC_EREAD);
}

TEST(Failures, AFaultAtTheWaitReachesEveryRank) {
  SKIP_ON_REAL_GPU();
  Dataset file;
  const int id = file.define(NC_INT, {8});
  EXPECT_NC(ncmpi_enddef(file));
  const Array array(Ints(8, 3));
  int request = NC_REQ_NULL, status = NC_NOERR;
  EXPECT_NC(ncmpi_iget_var_int(file, id, array.data(), &request));
  std::optional<DriverFault> fault;
  if (rank() == 0) fault.emplace(SOFTGPU_ANY_COPY, 1, SOFTGPU_FAIL_ONCE);
  EXPECT_EQ(ncmpi_wait_all(file, 1, &request, &status), NC_EREAD);
  EXPECT_EQ(status, rank() == 0 ? NC_EREAD : NC_NOERR);
}

}  // namespace
}  // namespace suite
