// What gpuio has done for one file. Any layer may add to the statistics of the call that its thread
// is in; while they are off, that costs one test of a thread-local pointer.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <string_view>

#include "support/bytes.hpp"

namespace gpuio {

enum class Path {
  // Each call takes one of these.
  host,
  small,
  pipeline,
  whole,
  background,
  native,
  delegate,
  deferred,
  compressed,
  // Its bytes may also take these.
  kernel,
  spans,
  direct,
  cufile,
};
constexpr std::array kPathNames{"host",   "small",    "pipeline", "whole",      "background",
                                "native", "delegate", "deferred", "compressed", "kernel",
                                "spans",  "direct",   "cufile"};

enum class Phase { classify, device, pack, compress, exchange, file };
constexpr std::array kPhaseNames{"classify", "device", "pack", "compress", "exchange", "file"};
constexpr std::array kPhaseTitles{
    "classify", "wait for the device", "pack", "compression", "exchange", "file I/O"};

// What the time in HDF5's or netCDF's own call counts as, on this thread.
inline thread_local Phase library_phase = Phase::file;

// Plain bytes, so that ranks can send them to each other.
struct Totals {
  struct Use {
    Bytes calls;
    Bytes bytes;
  };
  struct Reason {
    std::array<char, 160> text;
    Bytes times;
  };

  void add(std::string_view reason, Bytes times);
  void add(const Totals& other);

  std::array<Use, kPathNames.size()> paths{};
  std::array<Bytes, kPhaseNames.size()> nanoseconds{};
  Bytes peak_pinned = 0;
  std::array<Reason, 16> reasons{};  // Any after these are dropped.
};

class Statistics {
 public:
  explicit Statistics(bool traced) : traced_(traced) {}

  // Whether timers also go to the timeline and to NVTX.
  bool traced() const { return traced_; }

  // Null outside a call, and for a file that is neither counted nor traced.
  static Statistics* current() { return current_; }

  template <class Change>
  void update(Change change) {
    const std::lock_guard lock(mutex_);
    change(totals_);
  }

  Totals totals() {
    const std::lock_guard lock(mutex_);
    return totals_;
  }

  // Makes statistics, or null, this thread's current ones for one scope.
  class Scope {
   public:
    explicit Scope(Statistics* statistics) : outer_(current_) { current_ = statistics; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    Statistics* outer_;
  };

 private:
  static inline thread_local Statistics* current_ = nullptr;

  bool traced_;
  std::mutex mutex_;
  Totals totals_;
};

inline void count(Path path, Bytes bytes) {
  if (Statistics::current() == nullptr) return;
  Statistics::current()->update([&](Totals& totals) {
    Totals::Use& use = totals.paths.at(static_cast<std::size_t>(path));
    ++use.calls;
    use.bytes += bytes;
  });
}

inline void note_pinned(Bytes bytes) {
  if (Statistics::current() == nullptr) return;
  Statistics::current()->update(
      [&](Totals& totals) { totals.peak_pinned = std::max(totals.peak_pinned, bytes); });
}

// Says why a slower path is taken, in the form "not direct: the view has holes".
inline void because(std::string_view reason) {
  if (Statistics::current() == nullptr) return;
  Statistics::current()->update([&](Totals& totals) { totals.add(reason, 1); });
}

}  // namespace gpuio
