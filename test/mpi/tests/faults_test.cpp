// A GPU or a disk that fails in mid-call.
#include <cerrno>
#include <cstring>

#include "mpi/harness/expect.h"
#include "mpi/harness/failing_call.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/software_driver.h"
#include "mpi/harness/summary.h"

namespace suite {
namespace {

void expect_names_the_driver_error(const Outcome& outcome) {
  EXPECT_EQ(error_class(outcome.error), MPI_ERR_IO);
  EXPECT_NE(error_string(outcome.error).find(gpu().crash_error().name), std::string::npos)
      << error_string(outcome.error);
}

void expect_names_the_rank(const Outcome& outcome, int guilty) {
  const std::string text = error_string(outcome.error);
  EXPECT_NE(text.find("rank " + std::to_string(guilty) + ": "), std::string::npos) << text;
}

void expect_names_the_full_disk(const Outcome& outcome) {
  const std::string text = error_string(outcome.error);
  EXPECT_TRUE(error_class(outcome.error) == MPI_ERR_NO_SPACE ||
              text.find(std::strerror(ENOSPC)) != std::string::npos)
      << text;
}

Outcome perform_with_fault(FailingCall& attempt, uint64_t nth, SoftgpuFaultKind kind) {
  const DriverFault fault(SOFTGPU_ANY_COPY, nth, kind);
  return attempt.perform();
}

std::vector<Arrangement> arrangements_for(const Call& call) {
  if (call.shared()) return {Arrangement::kApart};
  return {Arrangement::kApart, Arrangement::kInterleaved};
}

void check_driver_fault(SoftgpuFaultKind kind) {
  for (const Call& call : all_calls()) {
    for (const uint64_t nth : {1, 3}) {
      SCOPED_TRACE(call.name + ", copy " + std::to_string(nth));
      FailingCall attempt(call, Arrangement::kApart, MPI_COMM_SELF);
      const DriverMeter meter;
      const Outcome outcome = perform_with_fault(attempt, nth, kind);
      // A call that is staged whole may make only one copy.
      if (nth > 1 && meter.read().faults_injected == 0) {
        EXPECT_MPI_SUCCESS(outcome.error);
        continue;
      }
      attempt.expect_reported(outcome);
      expect_names_the_driver_error(outcome);
      attempt.expect_nothing_stale();
      attempt.expect_recovery();
    }
  }
}

TEST(Faults, ACopyIsRefused) {
  SKIP_ON_REAL_GPU();
  check_driver_fault(SOFTGPU_FAIL_ONCE);
}

TEST(Faults, AnErrorSurfacesInTheWaitForACopy) {
  SKIP_ON_REAL_GPU();
  check_driver_fault(SOFTGPU_FAIL_LATE);
}

TEST(Faults, AKernelsCrashFailsEveryLaterDriverCall) {
  SKIP_ON_REAL_GPU();
  check_driver_fault(SOFTGPU_FAIL_STICKY);
}

TEST(Faults, OneRanksGpuFailsInACollective) {
  SKIP_ON_REAL_GPU();
  SKIP_ON_ONE_RANK();
  for (const Call& call : calls_where([](const Call& call) { return call.collective; })) {
    for (const Arrangement arrangement : arrangements_for(call)) {
      for (const int guilty : {0, ranks() - 1}) {
        SCOPED_TRACE(call.name + (arrangement == Arrangement::kApart ? "" : ", interleaved") +
                     ", rank " + std::to_string(guilty));
        FailingCall attempt(call, arrangement);
        const Outcome outcome = rank() == guilty ? perform_with_fault(attempt, 1, SOFTGPU_FAIL_LATE)
                                                 : attempt.perform();
        if (rank() == guilty || !call.nonblocking()) attempt.expect_reported(outcome);
        // The other ranks of a nonblocking collective may hear of it only at the next sync.
        const int synced = call.nonblocking() ? attempt.sync() : MPI_SUCCESS;
        EXPECT_NE(outcome.error == MPI_SUCCESS, synced == MPI_SUCCESS) << "told twice, or never";
        const Outcome told = outcome.error != MPI_SUCCESS ? outcome : Outcome{synced, {}};
        expect_names_the_driver_error(told);
        if (rank() != guilty || !call.nonblocking()) expect_names_the_rank(told, guilty);
        attempt.expect_nothing_stale();
        attempt.expect_recovery();
      }
    }
  }
}

// Fails one rank's nth copy. Returns whether the call makes that many.
bool check_close_after_fault(const Call& call, int guilty, uint64_t nth, SoftgpuFaultKind kind) {
  SCOPED_TRACE(call.name + ", rank " + std::to_string(guilty) + ", copy " + std::to_string(nth) +
               ", fault " + std::to_string(kind));
  FailingCall attempt(call, Arrangement::kInterleaved);
  const DriverMeter meter;
  std::optional<DriverFault> fault;
  if (rank() == guilty) fault.emplace(SOFTGPU_ANY_COPY, nth, kind);
  const Outcome outcome = attempt.perform();
  if (!on_any_rank(meter.read().faults_injected > 0)) return false;
  attempt.expect_reported(outcome);
  expect_names_the_driver_error(outcome);
  expect_names_the_rank(outcome, guilty);
  attempt.close();
  fault.reset();
  attempt.expect_nothing_stale();
  return true;
}

TEST(Faults, OneRankAfterAnotherFailsAndTheFileCloses) {
  SKIP_ON_REAL_GPU();
  SKIP_ON_ONE_RANK();
  for (const Call& call : calls_named({"write_all", "read_all"})) {
    for (int guilty = 0; guilty < ranks(); ++guilty) {
      for (const auto kind : {SOFTGPU_FAIL_ONCE, SOFTGPU_FAIL_LATE, SOFTGPU_FAIL_STICKY}) {
        EXPECT_TRUE(check_close_after_fault(call, guilty, 1, kind));
        check_close_after_fault(call, guilty, 4, kind);
      }
    }
  }
}

// Whether a write of any rank was refused.
bool perform_on_full_disk(FailingCall& attempt, bool full_here, Outcome& outcome) {
  const FileSpy spy(attempt.scratch(), full_here ? FailingCall::kBytes / 2 : UINT64_MAX);
  outcome = attempt.perform();
  return on_any_rank(spy.report().refused_writes > 0);
}

TEST(FullDisk, FailsAnIndependentWrite) {
  for (const Call& call : calls_named({"write_at", "write", "write_shared"})) {
    SCOPED_TRACE(call.name);
    FailingCall attempt(call, Arrangement::kApart, MPI_COMM_SELF);
    Outcome outcome;
    EXPECT_TRUE(perform_on_full_disk(attempt, true, outcome));
    attempt.expect_reported(outcome);
    attempt.expect_nothing_stale();
    attempt.expect_recovery();
  }
}

TEST(FullDisk, OnOneRankFailsTheCollectiveOnAll) {
  for (const Call& call : calls_where([](const Call& call) {
         return call.writes && call.collective && !call.nonblocking();
       })) {
    for (const Arrangement arrangement : arrangements_for(call)) {
      SCOPED_TRACE(call.name + (arrangement == Arrangement::kApart ? "" : ", interleaved"));
      // Which ranks write depends on the strategy, but one of them must.
      int failures = 0;
      for (int guilty = 0; guilty < ranks(); ++guilty) {
        FailingCall attempt(call, arrangement);
        Outcome outcome;
        if (perform_on_full_disk(attempt, rank() == guilty, outcome)) {
          ++failures;
          attempt.expect_reported(outcome);
          expect_names_the_rank(outcome, guilty);
          expect_names_the_full_disk(outcome);
        } else {
          EXPECT_MPI_SUCCESS(outcome.error);
        }
        attempt.expect_nothing_stale();
        attempt.expect_recovery();
      }
      EXPECT_GT(failures, 0);
    }
  }
}

TEST(FullDisk, InTheMpisCollectiveKeepsLaterCallsOutOfIt) {
  SKIP_ON_ONE_RANK();
  FailingCall attempt(call_named("write_all"), Arrangement::kInterleaved, MPI_COMM_WORLD,
                      with_summary({{"gpuio_collective", "delegate"}}));
  Outcome outcome;
  EXPECT_TRUE(perform_on_full_disk(attempt, true, outcome));
  attempt.expect_reported(outcome);
  const Summary summary([&] { attempt.expect_recovery(); });
  EXPECT_EQ(summary.calls("delegate"), 0);
  EXPECT_TRUE(summary.says("one of the MPI's collectives has failed")) << summary.text();
}

TEST(FullDisk, OnEachAggregatorInTurnIsNamedAndTheFileCloses) {
  SKIP_ON_ONE_RANK();
  const Hints all_aggregate = native_with({{"cb_nodes", std::to_string(ranks())}});
  for (int guilty = 0; guilty < ranks(); ++guilty) {
    FailingCall attempt(call_named("write_all"), Arrangement::kInterleaved, MPI_COMM_WORLD,
                        all_aggregate);
    const FileSpy spy(attempt.scratch(), rank() == guilty ? FailingCall::kBytes / 2 : UINT64_MAX);
    const Outcome outcome = attempt.perform();
    attempt.expect_reported(outcome);
    expect_names_the_rank(outcome, guilty);
    expect_names_the_full_disk(outcome);
    attempt.close();
    attempt.expect_nothing_stale();
  }
}

}  // namespace
}  // namespace suite
