// Calls past the limits are refused at once, and below them the cost follows the job.
#include <algorithm>
#include <climits>
#include <deque>

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/harness/software_driver.h"
#include "mpi/model/type.h"
#include "mpi/sweep/injector.h"

namespace suite {
namespace {

void expect_refused(MPI_Datatype type, int count, int wanted_class, const std::string& words) {
  SUITE_MPI(MPI_Type_commit(&type));
  const auto buffer = buffer_holding(Bytes(kKiB));
  const Scratch scratch;
  const File file(scratch);
  for (const Call& call : calls_named({"write_at", "iread_at", "write_all"})) {
    SCOPED_TRACE(call.name);
    const DriverMeter meter;
    const int code = perform(call, {file, 0, buffer->data(), count, type}).error;
    EXPECT_EQ(error_class(code), wanted_class);
    EXPECT_NE(error_string(code).find(words), std::string::npos) << error_string(code);
    EXPECT_EQ(meter.read().copies, 0U);
    EXPECT_LT(meter.read().calls, 10'000U);
  }
  EXPECT_EQ(scratch.size(), 0U);
  MPI_Type_free(&type);
}

TEST(Limits, ATypeThatIsTooDeepIsRefused) {
  MPI_Datatype type = MPI_INT;
  for (int level = 0; level <= 1000; ++level) {
    MPI_Datatype inner = type;
    SUITE_MPI(MPI_Type_contiguous(1, inner, &type));
    if (level > 0) MPI_Type_free(&inner);
  }
  expect_refused(type, 1, MPI_ERR_TYPE, "nested more than 1000 deep");
}

TEST(Limits, ACallThatIsTooLargeIsRefused) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  SUITE_MPI(MPI_Type_create_resized(MPI_INT, 0, MPI_Aint{1} << 31, &type));
  expect_refused(type, INT_MAX, MPI_ERR_COUNT, "limit of 2^60 bytes");
}

TEST(Limits, AnOverrunInBillionsOfPartsIsRefusedWithoutListingThem) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  SUITE_MPI(MPI_Type_create_hvector(INT_MAX, 1, 256 * kMiB, MPI_BYTE, &type));
  expect_refused(type, 1, MPI_ERR_BUFFER, "overruns");
}

struct Cost {
  uint64_t allocations;
  uint64_t bytes;
  uint64_t driver_calls;
  uint64_t steady_driver_calls;
};

// How often these are made depends on how soon a copy ends, and on which thread asks about it.
uint64_t calls_that_follow_timing() {
  uint64_t calls = 0;
  for (const char* function : {"cuEventQuery", "cuCtxGetId", "cuCtxGetCurrent", "cuCtxPushCurrent",
                               "cuCtxPopCurrent", "cuThreadExchangeStreamCaptureMode"}) {
    calls += software_driver()->calls_of(function);
  }
  return calls;
}

Cost cost_of(void (*job)(int), int size) {
  const Injector injector;
  const DriverMeter meter;
  injector.nth_fault_arm(NthFault::kAllocation, INT64_MAX, nullptr);
  job(size);
  const NthFaultReport report = injector.nth_fault_disarm();
  const uint64_t calls = meter.read().calls;
  return {report.allocations, report.allocated_bytes, calls, calls - calls_that_follow_timing()};
}

// A growing vector may have doubled once more in the larger job.
void expect_linear(void (*job)(int), int usual) {
  job(usual);
  const Cost one = cost_of(job, usual);
  const Cost ten = cost_of(job, 10 * usual);
  EXPECT_GT(one.allocations, 0U);
  EXPECT_LE(ten.allocations, 12 * one.allocations);
  EXPECT_LE(ten.bytes, 20 * one.bytes);
  EXPECT_LE(ten.steady_driver_calls, 10 * one.steady_driver_calls);
  // Timing can double the rest, and a busy machine adds bursts of polls to some runs. Asking about
  // every transfer for each one would approach 100 times in all of them.
  const uint64_t fewest = std::min({ten.driver_calls, cost_of(job, 10 * usual).driver_calls,
                                    cost_of(job, 10 * usual).driver_calls});
  EXPECT_LE(fewest, 30 * one.driver_calls);
}

class TenTimes : public testing::Test {
  void SetUp() override {
    SKIP_ON_REAL_GPU();
    SKIP_WITHOUT_INJECTOR();
  }
};

TEST_F(TenTimes, ThePieces) {
  const auto job = [](int pieces) {
    Numbers places;
    for (int64_t i = 0; i < pieces; ++i) places.push_back(3 * i + i * i % 7 % 2);
    const Type type = make.indexed_block(1, places, MPI_INT);
    const Bytes data = noise(type.extent(), 1);
    const auto buffer = buffer_holding(data);
    const Scratch scratch;
    const File file(scratch, {{"gpuio_kernel", "false"}});
    SUITE_MPI(MPI_File_write_at(file, 0, buffer->data(), 1, type.handle(), MPI_STATUS_IGNORE));
    EXPECT_EQ(scratch.size(), pieces * sizeof(int));
  };
  expect_linear(job, 20'000);
}

TEST_F(TenTimes, TheOpenFiles) {
  const auto job = [](int count) {
    const auto buffer = buffer_holding(Bytes(8, 1));
    const Scratch scratch;
    std::deque<File> files;
    for (int i = 0; i < count; ++i) files.emplace_back(scratch);
    for (int i = 0; i < count; ++i)
      SUITE_MPI(perform(call_named("iwrite_at"), {files[i], i, buffer->data(), 1, MPI_BYTE}).error);
    EXPECT_BYTES(scratch.contents(), Bytes(count, 1));
  };
  expect_linear(job, 30);
}

// Each is started, then each is asked about, then each is waited for.
void pending(const char* name, int count) {
  const auto buffer = buffer_holding(Bytes(8, 1));
  const Scratch scratch;
  const File file(scratch);
  std::vector<MPI_Request> requests(count);
  for (int i = 0; i < count; ++i)
    SUITE_MPI(
        call_named(name).start({file, i, buffer->data(), 1, MPI_BYTE}, nullptr, &requests[i]));
  // A poll for a transfer that is not over would make the count depend on timing.
  while (scratch.size() < static_cast<size_t>(count)) sched_yield();
  int done = 0;
  for (MPI_Request request : requests)
    SUITE_MPI(MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE));
  for (MPI_Request& request : requests) SUITE_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT_BYTES(scratch.contents(), Bytes(count, 1));
}

TEST_F(TenTimes, ThePendingRequests) {
  expect_linear([](int count) { pending("iwrite_at", count); }, 200);
}

TEST_F(TenTimes, ThePendingCollectives) {
  expect_linear([](int count) { pending("iwrite_at_all", count); }, 200);
}

TEST_F(TenTimes, TheCalls) {
  const auto job = [](int count) {
    const auto buffer = buffer_holding(Bytes(8, 1));
    const Scratch scratch;
    const File file(scratch);
    for (int i = 0; i < count; ++i)
      SUITE_MPI(MPI_File_write_all(file, buffer->data(), 1, MPI_BYTE, MPI_STATUS_IGNORE));
    EXPECT_BYTES(scratch.contents(), Bytes(count, 1));
  };
  expect_linear(job, 500);
}

}  // namespace
}  // namespace suite
