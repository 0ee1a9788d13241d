// What the tests of the HDF5, PnetCDF and netCDF wrappers share.
#ifndef GPUIO_TEST_WRAPPER_CHECKS_H_
#define GPUIO_TEST_WRAPPER_CHECKS_H_

#include <cfloat>
#include <cmath>
#include <fstream>
#include <functional>
#include <numeric>

#include "fakes/preload/nth_fault.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/software_driver.h"

namespace suite {

template <class T>
class Array {
 public:
  explicit Array(const std::vector<T>& values, Memory memory = Memory::kDevice)
      : size_(values.size()), buffer_(allocate(memory, size_ * sizeof(T))) {
    buffer_->upload(0, values.data(), size_ * sizeof(T));
  }
  T* data() const { return reinterpret_cast<T*>(buffer_->data()); }
  Buffer& buffer() const { return *buffer_; }
  std::vector<T> values() const {
    std::vector<T> all(size_);
    buffer_->download(0, all.data(), size_ * sizeof(T));
    return all;
  }

 private:
  size_t size_;
  std::unique_ptr<Buffer> buffer_;
};

using Ints = std::vector<int>;
using Doubles = std::vector<double>;

template <class T = int>
std::vector<T> counting(size_t size, int first) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

// Doubles that need rounding, and from `at` on those that a library may not simply cast to float.
inline Doubles awkward_doubles(size_t size, size_t at) {
  Doubles values(size);
  for (size_t i = 0; i < size; ++i)
    values[i] = std::sin(i) * std::pow(10, static_cast<int>(i % 84) - 46);
  values.at(0) = FLT_MAX;
  for (const double value :
       {std::nextafter(double{FLT_MAX}, DBL_MAX), -1e300, HUGE_VAL, std::nan("0x123456789")}) {
    values.at(at++) = value;
  }
  return values;
}

// How far the process's memory rises above what it is at first.
class PeakGrowth {
 public:
  static bool measurable() { return !!(std::ofstream("/proc/self/clear_refs") << 5 << std::flush); }

  double mebibytes() const {
    const double growth = (status("VmHWM:") - baseline_) / 1024;
    std::printf("grew by %.1f MiB\n", growth);
    return growth;
  }

 private:
  static double status(const std::string& field) {
    std::ifstream file("/proc/self/status");
    double kib = NAN;
    for (std::string word; file >> word;) {
      if (word == field) file >> kib;
    }
    return kib;
  }

  double baseline_ = measurable() ? status("VmRSS:") : NAN;
};

// Runs `transfer` while a kernel that fills the buffer with `value` is queued on a stream of the
// application's, to which the thread is tied.
inline void after_a_kernel(Buffer& buffer, int value, const std::function<void()>& transfer) {
  const auto order =
      reinterpret_cast<int (*)(int, void*)>(dlsym(RTLD_DEFAULT, "gpuio_order_after"));
  gpu().fill_later(Stream::kUnordered, buffer, value, 50'000);
  const std::string vendor = gpu().vendor();
  EXPECT_EQ(order(vendor == "cuda" ? 1 : vendor == "ze" ? 3 : 2, gpu().order_handle()), 0);
  transfer();
  EXPECT_EQ(order(0, nullptr), 0);
  gpu().finish_fills();
}

// What is printed while `closes` closes a file, on the first rank.
inline void expect_in_summary(const std::function<void()>& closes, const std::string& text) {
  testing::internal::CaptureStderr();
  closes();
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(rank() != 0 || printed.find(text) != std::string::npos) << printed;
}

// One call of all ranks, whose driver calls and allocations fail in turn on one of them: each of
// the first 100, and a sample of the rest.
struct FaultSweep {
  std::function<void()> prepare;  // Makes the call's source and target differ.
  std::function<bool()> call;     // Whether it has succeeded.
  std::function<void()> verify;

  void run() const {
    for (int victim = 0; victim < ranks(); ++victim) {
      sweep(victim, "driver call", [&](int nth) { return in_driver(SOFTGPU_FAIL_ONCE, nth); });
      sweep(victim, "copy", [&](int nth) { return in_driver(SOFTGPU_FAIL_LATE, nth); });
      sweep(victim, "allocation", [&](int nth) {
        nth_fault_arm(NthFault::kAllocation, nth, nullptr);
        const bool succeeded = call();
        return Result{succeeded, nth_fault_disarm().failed != nullptr};
      });
    }
  }

  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(nth_fault_arm);
  SUITE_SYMBOL(nth_fault_disarm);

 private:
  struct Result {
    bool succeeded;
    bool fired;
  };

  Result in_driver(SoftgpuFaultKind kind, int nth) const {
    const DriverMeter meter;
    const DriverFault fault(kind == SOFTGPU_FAIL_LATE ? SOFTGPU_ANY_COPY : SOFTGPU_ANY_CALL, nth,
                            kind);
    const bool succeeded = call();
    return {succeeded, meter.read().faults_injected > 0};
  }

  void sweep(int victim, const char* what, const std::function<Result(int)>& faulty) const {
    int failures = 0;
    // HDF5 1.14 gives its hints to every set_view, and reading them takes thousands of allocations.
    for (int nth = 1; !on_any_rank(testing::Test::HasFailure()); nth += nth < 100 ? 1 : nth / 4) {
      SCOPED_TRACE(testing::Message() << what << ' ' << nth << " of rank " << victim);
      prepare();
      const Result result = rank() == victim ? faulty(nth) : Result{call(), false};
      const int failed = count_ranks(!result.succeeded);
      EXPECT_TRUE(failed == 0 || failed == ranks()) << failed << " ranks have failed";
      if (failed == 0) verify();
      failures += failed;
      if (on_any_rank(result.fired)) continue;
      EXPECT_EQ(failed, 0);
      break;
    }
    EXPECT_GT(failures, 0) << what;
  }
};

}  // namespace suite

#endif  // GPUIO_TEST_WRAPPER_CHECKS_H_
