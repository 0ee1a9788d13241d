// When the data of a nonblocking call moves, and when it must not.
#include "formats/pnetcdf/dataset.h"

namespace suite {
namespace {

constexpr int kSize = 2000;

struct Requests : testing::Test {
  Requests() {
    EXPECT_NC(ncmpi_enddef(file));
    EXPECT_NC(ncmpi_put_var_int_all(file, first, stored.data()));
    EXPECT_NC(ncmpi_put_var_int_all(file, second, stored.data()));
  }

  int get(const Array<int>& into) {
    int request = NC_REQ_NULL;
    EXPECT_NC(ncmpi_iget_var_int(file, first, into.data(), &request));
    return request;
  }

  Ints in_second() {
    Ints values(kSize);
    EXPECT_NC(ncmpi_get_var_int_all(file, second, values.data()));
    return values;
  }

  Dataset file;
  const int first = file.define(NC_INT, {kSize});
  const int second = file.define(NC_INT, {kSize});
  const Ints stored = counting(kSize, 1), old = counting(kSize, -kSize);
  const Array<int> a{old}, b{old}, c{old};
};

TEST_F(Requests, AWaitDeliversOnlyWhatItNames) {
  int requests[]{get(a), get(b), get(c)};
  int status = 1;
  EXPECT_NC(ncmpi_wait_all(file, 1, &requests[1], &status));
  EXPECT_NC(status);
  EXPECT_EQ(a.values(), old);
  EXPECT_EQ(b.values(), stored);
  EXPECT_NC(ncmpi_cancel(file, 1, &requests[0], nullptr));
  EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  EXPECT_EQ(a.values(), old);
  EXPECT_EQ(c.values(), stored);
}

TEST_F(Requests, PutsAndGetsAreWaitedForApart) {
  EXPECT_NC(ncmpi_iget_var_int(file, first, a.data(), nullptr));
  EXPECT_NC(ncmpi_iput_var_int(file, second, b.data(), nullptr));
  EXPECT_NC(ncmpi_wait_all(file, NC_PUT_REQ_ALL, nullptr, nullptr));
  EXPECT_EQ(a.values(), old);
  EXPECT_EQ(in_second(), old);
  EXPECT_NC(ncmpi_iput_var_int(file, first, c.data(), nullptr));
  EXPECT_NC(ncmpi_wait_all(file, NC_GET_REQ_ALL, nullptr, nullptr));
  EXPECT_EQ(a.values(), stored);
  EXPECT_NC(ncmpi_cancel(file, NC_PUT_REQ_ALL, nullptr, nullptr));
  EXPECT_NC(ncmpi_get_var_int_all(file, first, b.data()));
  EXPECT_EQ(b.values(), stored);
}

TEST_F(Requests, AListWithANullEndsWhatItEndsOnTheHost) {
  const Array host(old, Memory::kHost);
  for (const Array<int>* unnamed : {&host, &b}) {
    int requests[]{get(a), NC_REQ_NULL};
    EXPECT_NC(ncmpi_iget_var_int(file, second, unnamed->data(), nullptr));
    EXPECT_NC(ncmpi_wait_all(file, 2, requests, nullptr));
    EXPECT_NC(ncmpi_cancel(file, NC_REQ_ALL, nullptr, nullptr));
  }
  EXPECT_EQ(b.values(), host.values());
}

TEST_F(Requests, ARefusedWaitLeavesTheRequestPending) {
  int request = get(a);
  EXPECT_EQ(ncmpi_wait(file, 1, &request, nullptr), NC_ENOTINDEP);
  EXPECT_EQ(a.values(), old);
  EXPECT_NC(ncmpi_wait_all(file, 1, &request, nullptr));
  EXPECT_EQ(a.values(), stored);
}

TEST_F(Requests, ABufferedPutHasFinishedWithItsBuffer) {
  EXPECT_NC(ncmpi_buffer_attach(file, kMiB));
  EXPECT_NC(ncmpi_bput_var_int(file, second, Array(old).data(), nullptr));
  EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  EXPECT_NC(ncmpi_buffer_detach(file));
  EXPECT_EQ(in_second(), old);
}

TEST_F(Requests, APutStoresWhatItsBufferHeldAtTheCall) {
  EXPECT_NC(ncmpi_iput_var_int(file, second, a.data(), nullptr));
  a.buffer().upload(0, stored.data(), sizeof(int) * kSize);
  EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  EXPECT_EQ(in_second(), old);
}

TEST_F(Requests, AWaitDeliversNeighboursInOneCopy) {
  SKIP_ON_REAL_GPU();
  const MPI_Offset count = 10;
  const DriverMeter meter;
  for (MPI_Offset start = 0; start < kSize; start += count)
    EXPECT_NC(ncmpi_iget_vara_int(file, first, &start, &count, a.data() + start, nullptr));
  EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  EXPECT_EQ(meter.read().copies, 1U);
  EXPECT_EQ(a.values(), stored);
}

TEST_F(Requests, AWaitDeliversToManyAllocationsInOneBatch) {
  SKIP_ON_REAL_GPU();
  SKIP_IF(
      gpu().vendor() != "cuda" || !dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuMemcpyBatchAsync"),
      "needs CUDA 12.8");
  const MPI_Offset count = 50;
  std::vector<Array<int>> parts;
  for (MPI_Offset start = 0; start < kSize; start += count) {
    int* data = parts.emplace_back(Ints(count)).data();
    EXPECT_NC(ncmpi_iget_vara_int(file, first, &start, &count, data, nullptr));
  }
  const DriverMeter meter;
  EXPECT_NC(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
  EXPECT_EQ(software_driver()->calls_of("cuMemcpyBatchAsync"), 1U);
  EXPECT_EQ(meter.read().copies, parts.size());
  for (int i = 0; i < kSize / count; ++i) EXPECT_EQ(parts[i].values(), counting(count, 50 * i + 1));
}

TEST_F(Requests, ClosingCancels) {
  get(a);
  EXPECT_NC(ncmpi_iput_var_int(file, second, b.data(), nullptr));
  EXPECT_EQ(file.close(), NC_EPENDING);
  Dataset same_id;
  EXPECT_NC(ncmpi_enddef(same_id));
  EXPECT_NC(ncmpi_wait_all(same_id, NC_REQ_ALL, nullptr, nullptr));
  EXPECT_EQ(a.values(), old);
}

}  // namespace
}  // namespace suite
