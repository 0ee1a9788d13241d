// Fails the first, second, third... driver call, allocation or file operation of each kind of
// transfer, until it makes no more. With several ranks, each is the one that fails in turn.
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "mpi/harness/summary.h"
#include "mpi/sweep/holdings.h"
#include "mpi/sweep/injector.h"
#include "mpi/sweep/transfer.h"

namespace suite {
namespace {

// One of the driver's, or one of the preload's.
struct Fault {
  std::optional<SoftgpuFaultKind> of_driver;
  NthFault of_process = NthFault::kNone;

  Fault(SoftgpuFaultKind kind) : of_driver(kind) {}
  Fault(NthFault kind) : of_process(kind) {}

  bool of_memory() const {
    return of_process == NthFault::kAllocation || of_process == NthFault::kAllAllocations;
  }
};

struct Blow {
  Fault fault;
  uint64_t nth;
  int rank;
};

struct Hit {
  bool fired = false;
  bool harmless = false;  // The call has no excuse to fail.
  bool fatal = false;     // It has none to succeed.
};

Hit strike(const Blow& blow, const RepeatedTransfer& transfer, const std::function<void()>& calls) {
  if (rank() != blow.rank) return calls(), Hit{};
  if (blow.fault.of_driver) {
    const uint64_t before = driver_counters().faults_injected;
    const DriverFault fault(SOFTGPU_ANY_CALL, blow.nth, *blow.fault.of_driver);
    calls();
    return {driver_counters().faults_injected > before};
  }
  const Injector injector;
  const NthFault fault = blow.fault.of_process;
  injector.nth_fault_arm(fault, blow.nth, transfer.path().c_str());
  calls();
  const NthFaultReport report = injector.nth_fault_disarm();
  const bool fired = report.failed != nullptr;
  return {fired,
          !report.in_mpi && (fault == NthFault::kInterruption || fault == NthFault::kShortTransfer),
          fired && fault == NthFault::kCloseError && transfer.call().writes};
}

void expect_clear(int code, const Fault& fault) {
  const std::string text = error_string(code);
  const auto says = [&](const char* words) { return text.find(words) != std::string::npos; };
  if (fault.of_driver) {
    EXPECT_TRUE(says(gpu().crash_error().name) || says("the HSA runtime")) << text;
  } else if (fault.of_memory()) {
    EXPECT_EQ(error_class(code), MPI_ERR_NO_MEM) << text;
  } else {
    EXPECT_TRUE(error_class(code) == MPI_ERR_NO_SPACE || says(std::strerror(ENOSPC)) ||
                says(std::strerror(EIO)) || says(std::strerror(EINTR)))
        << text;
  }
}

enum class Ending { kNoFault, kSurvived, kFailed };

Ending judge(const RepeatedTransfer& transfer, const Fault& fault, Hit hit, int code) {
  const bool fired = on_any_rank(hit.fired);
  if (code != MPI_SUCCESS) expect_clear(code, fault);
  if (!on_any_rank(code != MPI_SUCCESS)) {
    EXPECT_FALSE(hit.fatal) << "the failure was not reported";
    transfer.expect_done();
    return fired ? Ending::kSurvived : Ending::kNoFault;
  }
  EXPECT_TRUE(fired && !hit.harmless) << error_string(code);
  transfer.expect_nothing_stale();
  return fired ? Ending::kFailed : Ending::kNoFault;
}

void expect_works(RepeatedTransfer& transfer) {
  transfer.restore();
  EXPECT_MPI_SUCCESS(transfer.perform());
  transfer.expect_done();
}

using Run = Ending (*)(RepeatedTransfer&, const Blow&);

Ending in_the_call(RepeatedTransfer& transfer, const Blow& blow) {
  transfer.restore();
  SUITE_MPI(transfer.open());
  SUITE_MPI(transfer.set_view());
  int code = MPI_SUCCESS;
  const Hit hit = strike(blow, transfer, [&] { code = transfer.perform(); });
  // The peers of a nonblocking collective may hear of its failure only at the next sync.
  const bool late = transfer.call().nonblocking() && ranks() > 1 && transfer.sync() != MPI_SUCCESS;
  EXPECT_EQ(count_ranks(code != MPI_SUCCESS || late) % ranks(), 0)
      << "only some ranks have failed: " << error_string(code);
  const Ending ending = judge(transfer, blow.fault, hit, code);
  expect_works(transfer);
  EXPECT_MPI_SUCCESS(transfer.close());
  return ending;
}

Ending from_open_to_close(RepeatedTransfer& transfer, const Blow& blow) {
  transfer.restore();
  int code = MPI_SUCCESS;
  const auto all_well = [&](int latest) {
    if (code == MPI_SUCCESS) code = latest;
    return !on_any_rank(code != MPI_SUCCESS);
  };
  const Hit hit = strike(blow, transfer, [&] {
    if (!all_well(transfer.open())) {
      EXPECT_NE(code, MPI_SUCCESS) << "the file is open on only some ranks";
      return;
    }
    if (all_well(transfer.set_view()) && all_well(transfer.perform())) all_well(transfer.sync());
    all_well(transfer.close());
  });
  const Ending ending = judge(transfer, blow.fault, hit, code);
  SUITE_MPI(transfer.open());
  SUITE_MPI(transfer.set_view());
  expect_works(transfer);
  EXPECT_MPI_SUCCESS(transfer.close());
  return ending;
}

// Also fills gpuio's pools, so that what it holds afterwards is what it needs.
bool takes_its_path(RepeatedTransfer& transfer, const TransferKind& kind) {
  SUITE_MPI(transfer.open(with_summary()));
  SUITE_MPI(transfer.set_view());
  expect_works(transfer);
  const Summary summary([&] { transfer.close(); });
  if (kind.path.empty() || !transfer.call().writes || summary.bytes(kind.path) > 0) return true;
  EXPECT_EQ(kind.name, "direct") << summary.text();
  std::printf("skipped: direct writes, which this file system declines: %s",
              summary.text().c_str());
  return false;
}

// A fault may leave gpuio's pools with other contents, but only a leak grows each time it recurs.
Ending run_without_leak(RepeatedTransfer& transfer, const Blow& blow, Run run) {
  constexpr int kMostRuns = 4;
  std::optional<Ending> first;
  for (int runs = 1;; ++runs) {
    const Holdings before = Holdings::now();
    const Ending ending = run(transfer, blow);
    const Holdings after = Holdings::now();
    audit_driver();
    EXPECT_EQ(after.descriptors, before.descriptors);
    if (!first) first = ending;
    // A driver with a sticky error releases nothing, and a fault that the call has survived may
    // have been in the release of an event.
    const int refused = blow.fault.of_driver && ending == Ending::kSurvived ? 1 : 0;
    const bool grew = blow.fault.of_driver != SOFTGPU_FAIL_STICKY &&
                      (after.pinned_bytes > before.pinned_bytes ||
                       after.driver_objects > before.driver_objects + refused);
    if (!on_any_rank(grew)) return *first;
    if (runs == kMostRuns) {
      EXPECT_FALSE(grew) << after.pinned_bytes - before.pinned_bytes << " pinned bytes and "
                         << after.driver_objects - before.driver_objects << " objects a run";
      return *first;
    }
  }
}

// Returns how many faults have fired, or nothing if the transfer cannot take its path here.
std::optional<uint64_t> sweep(const TransferKind& kind, bool writes, Fault fault, Run run) {
  RepeatedTransfer transfer(kind, writes);
  if (!takes_its_path(transfer, kind)) return std::nullopt;
  uint64_t fired = 0;
  for (int guilty = 0; guilty < ranks(); ++guilty) {
    for (Blow blow{fault, 1, guilty};; ++blow.nth, ++fired) {
      SCOPED_TRACE(kind.name + ", " + transfer.call().name + ", rank " + std::to_string(guilty) +
                   ", fault " + std::to_string(blow.nth));
      if (run_without_leak(transfer, blow, run) == Ending::kNoFault) break;
    }
  }
  return fired;
}

void sweep_kinds(const std::vector<TransferKind>& kinds, Fault fault, Run run = in_the_call) {
  uint64_t total = 0;
  for (const TransferKind& kind : kinds) {
    const std::optional<uint64_t> in_writes = sweep(kind, true, fault, run);
    if (!in_writes) continue;
    const uint64_t fired =
        *in_writes + (kind.defers() ? 0 : sweep(kind, false, fault, run).value_or(0));
    EXPECT_GT(fired, 0U) << kind.name;
    total += fired;
  }
  EXPECT_GT(total, 0U);
  if (rank() == 0) std::printf("%llu faults\n", static_cast<unsigned long long>(total));
}

std::vector<TransferKind> kinds_named(std::initializer_list<const char*> names) {
  std::vector<TransferKind> kinds;
  for (const char* name : names) kinds.push_back(transfer_kind(name));
  return kinds;
}

std::vector<TransferKind> kinds_but(const std::set<std::string>& names) {
  std::vector<TransferKind> kinds;
  for (const TransferKind& kind : transfer_kinds()) {
    if (names.count(kind.name) == 0) kinds.push_back(kind);
  }
  return kinds;
}

// An aggregator of ROMIO's whose read fails leaves the collective: its peers wait for it, or their
// messages turn up in the next one. The FullDisk tests fail its writes.
std::vector<TransferKind> kinds_not_delegated() {
  return ranks() > 1 ? kinds_named({"native", "behind", "ordered", "nonblocking"})
                     : transfer_kinds();
}

class SweepDriver : public testing::Test {
  void SetUp() override { SKIP_ON_REAL_GPU(); }
};

TEST_F(SweepDriver, EachCallFails) { sweep_kinds(transfer_kinds(), SOFTGPU_FAIL_ONCE); }
TEST_F(SweepDriver, EachCopyFailsLate) { sweep_kinds(kinds_but({"kernel"}), SOFTGPU_FAIL_LATE); }
TEST_F(SweepDriver, EachCallFailsForGood) { sweep_kinds(transfer_kinds(), SOFTGPU_FAIL_STICKY); }

class SweepProcess : public testing::Test {
  void SetUp() override {
    SKIP_ON_REAL_GPU();
    SKIP_WITHOUT_INJECTOR();
  }
};

// A small call allocates nothing.
TEST_F(SweepProcess, EachAllocationFails) {
  sweep_kinds(kinds_but({"small"}), NthFault::kAllocation);
}

// Peers cannot do without a rank's part in the other collectives, nor a started transfer without
// its request, so there the job ends.
TEST_F(SweepProcess, MemoryRunsOutAtEachAllocation) {
  sweep_kinds(ranks() > 1 ? kinds_named({"delegate", "ordered"})
                          : kinds_but({"small", "background", "behind", "snapshot"}),
              NthFault::kAllAllocations);
}

TEST_F(SweepProcess, EachFileOperationFails) {
  sweep_kinds(kinds_not_delegated(), NthFault::kFileError);
}

TEST_F(SweepProcess, EachFileOperationIsInterrupted) {
  sweep_kinds(kinds_not_delegated(), NthFault::kInterruption);
}

// The tests of direct I/O cut its requests short.
TEST_F(SweepProcess, EachReadAndWriteIsShort) {
  sweep_kinds(kinds_but({"direct"}), NthFault::kShortTransfer);
}

TEST_F(SweepProcess, OpenSetViewSyncAndCloseFailToo) {
  const auto kinds =
      ranks() > 1 ? kinds_named({"ordered"}) : kinds_named({"nested_view", "background"});
  for (const NthFault fault : {NthFault::kAllocation, NthFault::kAllAllocations,
                               NthFault::kFileError, NthFault::kInterruption}) {
    const bool ends_the_job = fault == NthFault::kAllAllocations && ranks() == 1;
    sweep_kinds(ends_the_job ? kinds_named({"nested_view"}) : kinds, fault, from_open_to_close);
  }
}

// A file system may report a lost write at the close of any of the file's descriptors.
TEST_F(SweepProcess, EachCloseFails) {
  sweep_kinds(ranks() > 1 ? kinds_named({"native", "nonblocking"})
                          : kinds_named({"pipelined", "background", "direct", "behind"}),
              NthFault::kCloseError, from_open_to_close);
}

// Each run has a process of its own, forked before any driver or file was used. It finds the
// driver, pins, starts threads and loads the kernel under the fault.
void sweep_first_transfers(Fault fault, std::initializer_list<const char*> names) {
  enum Status { kFired = 10, kOutlived };
  for (const std::string name : names) {
    if (name == "kernel" && loaded_gpus().front()->vendor() != "cuda") continue;
    Blow blow{fault, 1, 0};
    for (;; ++blow.nth) {
      SCOPED_TRACE(name + ", fault " + std::to_string(blow.nth));
      const pid_t child = fork();
      if (child == 0) {
        alarm(20);
        const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
        const int earlier = result.total_part_count();
        const bool fired = [&] {
          find_gpu();
          RepeatedTransfer transfer(transfer_kind(name), true);
          return (fault.of_driver ? in_the_call : from_open_to_close)(transfer, blow) !=
                 Ending::kNoFault;
        }();
        audit_driver();
        _exit(result.total_part_count() > earlier ? EXIT_FAILURE : fired ? kFired : kOutlived);
      }
      int status = 0;
      EXPECT_EQ(waitpid(child, &status, 0), child);
      const int ending = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
      if (ending == kOutlived) break;
      EXPECT_EQ(ending, kFired);
      if (ending != kFired && blow.nth > 1000) break;
    }
    EXPECT_GT(blow.nth, 1U) << name;
    std::printf("%s: %llu faults\n", name.c_str(), static_cast<unsigned long long>(blow.nth - 1));
  }
}

class SweepFirst : public testing::Test {
  void SetUp() override {
    SKIP_IF(software_driver() == nullptr, "needs a software driver's faults");
    SKIP_IF(ranks() > 1 || loaded_gpus().front()->initialised(),
            "needs one rank, a process of its own and --no-gpu-yet");
    SKIP_IF(under_sanitizer(), "a sanitizer does not let a forked child start threads");
  }
};

TEST_F(SweepFirst, EachDriverCallFails) {
  sweep_first_transfers(SOFTGPU_FAIL_ONCE, {"background", "kernel"});
}

TEST_F(SweepFirst, EachAllocationFails) {
  sweep_first_transfers(NthFault::kAllocation, {"background"});
}

}  // namespace
}  // namespace suite
