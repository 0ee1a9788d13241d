// gpuio_cufile: against the software libcufile, or on a real GPU the real one.
#include <cerrno>

#include "fakes/cufile/control.h"
#include "mpi/direct/trial.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

Hints cufile_hints() { return {{"gpuio_cufile", "true"}}; }

Trial cufile(const std::string& call) { return {cufile_hints(), call}; }

void expect_fallback(const Trial& trial, const std::string& reason) {
  const Summary summary = trial.run();
  EXPECT_EQ(summary.calls("cufile"), 0);
  EXPECT_TRUE(summary.says("not cufile: " + reason)) << summary.text();
}

struct Software {
  static bool loaded() { return dlsym(RTLD_DEFAULT, "softcufile_arm") != nullptr; }

  explicit Software(const softcufile::Faults& faults = {}) { softcufile_arm(&faults); }
  Software(const Software&) = delete;
  Software& operator=(const Software&) = delete;
  ~Software() {
    EXPECT_EQ(softcufile_report().violations, 0);
    EXPECT_EQ(softcufile_report().live_handles, 0);
    const softcufile::Faults none;
    softcufile_arm(&none);
  }

  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(softcufile_arm);
  SUITE_SYMBOL(softcufile_report);
};

// A real library may decline this machine or file system. The bytes are still checked, by the
// call that finds that out.
std::string why_no_real_cufile() {
  static const std::string why = []() -> std::string {
    const Summary summary = cufile("write_at").run();
    // As it starts, the real library frees an address that is no allocation.
    if (software_driver() != nullptr) software_driver()->reset_counters();
    const bool declines = summary.says("libcufile.so.0") || summary.says("cuFileDriverOpen gave") ||
                          summary.says("cuFileHandleRegister gave");
    return declines ? "cuFile does not serve this machine: " + summary.text() : "";
  }();
  return why;
}

bool on_cuda() { return gpu().vendor() == "cuda"; }

class CufileFresh : public testing::Test {
 protected:
  void SetUp() override {
    const std::string why = why_no_direct_io();
    SKIP_IF(!why.empty(), why);
  }
};

using Cufile = CufileFresh;

#define SKIP_WITHOUT_SOFTWARE() SKIP_IF(!Software::loaded(), "needs the software libcufile")
#define SKIP_WITHOUT_CUFILE()                                             \
  SKIP_IF(!on_cuda(), "needs CUDA");                                      \
  const std::string why = Software::loaded() ? "" : why_no_real_cufile(); \
  SKIP_IF(!why.empty(), why)

TEST_F(Cufile, TakesTheWholePagesOfEachKindOfCall) {
  SKIP_WITHOUT_CUFILE();
  for (const char* call : {"write_at", "read_at", "write_at_all", "read_all", "iwrite_at"}) {
    const Summary summary = cufile(call).run();
    EXPECT_EQ(summary.bytes("cufile"), cufile(call).aligned_bytes()) << summary.text();
  }
}

TEST_F(Cufile, ExtendsAFileAndStopsAtItsEnd) {
  SKIP_WITHOUT_CUFILE();
  Trial trial{cufile_hints(), "write_at", 0, kMiB + 300'000};
  trial.file_size = 0;
  EXPECT_EQ(trial.run().bytes("cufile"), trial.aligned_bytes());
  trial.call = "read_at";
  trial.file_size = kMiB + 9001;
  EXPECT_EQ(trial.run().bytes("cufile"), trial.aligned_bytes(kMiB + 9001));
}

TEST_F(Cufile, FollowsTheDefaultStream) {
  SKIP_WITHOUT_CUFILE();
  for (const char* call : {"write_at", "read_at"}) {
    EXPECT_EQ(expect_after_kernel(cufile_hints(), call).bytes("cufile"), int64_t{kMiB} * ranks());
  }
}

TEST_F(Cufile, EntersTheBuffersContext) {
  SKIP_WITHOUT_CUFILE();
  SKIP_WITHOUT(Memory::kOtherContext);
  Trial trial = cufile("write_at");
  trial.memory = Memory::kOtherContext;
  const Summary summary = trial.run();
  EXPECT_EQ(summary.bytes("cufile"), trial.aligned_bytes()) << summary.text();
}

TEST_F(Cufile, OtherMemoryFallsBack) {
  if (!on_cuda()) return expect_fallback(cufile("write_at"), "");
  for (const Memory memory : {Memory::kManaged, Memory::kPool, Memory::kVirtual}) {
    if (!why_unavailable(memory).empty()) continue;
    Trial trial = cufile("write_at");
    trial.memory = memory;
    expect_fallback(trial, "the buffer is");
  }
}

TEST_F(Cufile, IsNotCalledUnlessAskedOrForABufferWithGaps) {
  SKIP_WITHOUT_SOFTWARE();
  const Software software;
  Trial{{{"gpuio_direct", "true"}}}.run();
  check(in_rank_order(call_named("read_at"), {make.vector(1100, 1000, 1024, MPI_BYTE), 1},
                      cufile_hints()));
  EXPECT_EQ(software.softcufile_report().registrations, 0);
}

TEST_F(Cufile, RegistersAFileOnceAndMakesAlignedCalls) {
  SKIP_WITHOUT_SOFTWARE();
  const Software software;
  const auto other = allocate(Memory::kDevice, kMiB);
  Trial trial{cufile_hints(), "read_at", 1234, kMiB};
  trial.before = [&](MPI_File file, const Scratch&) {
    EXPECT_MPI_SUCCESS(MPI_File_read_at(file, 0, other->data(), kMiB, MPI_BYTE, MPI_STATUS_IGNORE));
  };
  trial.run();
  const softcufile::Report report = software.softcufile_report();
  EXPECT_EQ(report.registrations, 1);
  EXPECT_EQ(report.transfers, 2);
  EXPECT_EQ(report.unaligned_transfers, 0);
  EXPECT_EQ(report.bytes, kMiB + trial.aligned_bytes() / ranks());
}

TEST_F(Cufile, ShortAndInterruptedCallsAreFinished) {
  SKIP_WITHOUT_SOFTWARE();
  softcufile::Faults faults;
  faults.largest_transfer = 300'001;
  faults.failing_transfer = 2;
  faults.transfer_error = EINTR;
  for (const char* call : {"write_at", "read_at"}) {
    const Software software(faults);
    EXPECT_EQ(cufile(call).run().bytes("cufile"), cufile(call).aligned_bytes());
    EXPECT_EQ(software.softcufile_report().transfers, 5);
  }
}

TEST_F(Cufile, AFailureHalfWayFallsBack) {
  SKIP_WITHOUT_SOFTWARE();
  softcufile::Faults faults;
  faults.largest_transfer = int64_t{512} * kKiB;
  faults.failing_transfer = 2;
  for (const auto& [call, error, reason] :
       {std::tuple{"write_at", ENOSPC, "cuFileWrite failed"},
        {"read_at", softcufile::kInternalError, "cuFileRead gave error 5030"}}) {
    faults.transfer_error = error;
    const Software software(faults);
    expect_fallback(cufile(call), reason);
  }
}

TEST_F(Cufile, ARefusedFileFallsBackToDirectIoIfThatIsOn) {
  SKIP_WITHOUT_SOFTWARE();
  softcufile::Faults faults;
  faults.register_error = softcufile::kIoNotSupported;
  const Software software(faults);
  expect_fallback(cufile("write_at"), "cuFileHandleRegister gave error 5008");
  const Trial both{{{"gpuio_cufile", "true"}, {"gpuio_direct", "true"}}};
  EXPECT_EQ(both.run().bytes("direct"), both.aligned_bytes());
}

TEST_F(CufileFresh, ADriverThatDoesNotOpenIsAskedOnce) {
  SKIP_WITHOUT_SOFTWARE();
  softcufile::Faults faults;
  faults.open_error = softcufile::kDriverNotInitialized;
  const Software software(faults);
  expect_fallback(cufile("write_at"), "cuFileDriverOpen gave error 5001");
  expect_fallback(cufile("read_at"), "cuFileDriverOpen gave error 5001");
  EXPECT_EQ(software.softcufile_report().opens, 1);
}

TEST_F(CufileFresh, WithoutProcModulesTheDriverIsNotOpened) {
  SKIP_WITHOUT_SOFTWARE();
  softcufile::Faults faults;
  faults.no_proc_modules = true;
  const Software software(faults);
  expect_fallback(cufile("write_at"), "there is no /proc/modules");
  EXPECT_EQ(software.softcufile_report().opens, 0);
}

TEST_F(Cufile, ADiskThatItCannotLookUpIsNamedAsTheCause) {
  SKIP_WITHOUT_SOFTWARE();
  softcufile::Faults faults;
  faults.register_error = softcufile::kHandleNotRegistered;
  const Software software(faults);
  expect_fallback(cufile("write_at"),
                  "cuFileHandleRegister gave error 5027; the disk probably has no udev record");
}

TEST_F(CufileFresh, AMissingLibraryFallsBack) {
  SKIP_IF(!on_cuda(), "needs CUDA");
  SKIP_IF(dlopen("libcufile.so.0", RTLD_LAZY) != nullptr, "libcufile is installed");
  expect_fallback(cufile("write_at"), "libcufile.so.0");
}

}  // namespace
}  // namespace suite
