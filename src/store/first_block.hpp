#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string_view>

#include "support/bytes.hpp"
#include "support/function_ref.hpp"

namespace gpuio {

// What stands at the start of a closed file until all of its data has been written.
constexpr std::string_view kIncomplete =
    "gpuio: this file is incomplete. Its writer has not finished it.\n";

// Keeps one process's writes from overwriting that notice. Any thread may use it.
class FirstBlock {
 public:
  static constexpr Bytes kSize = kIncomplete.size();
  using Mask = std::uint64_t;  // A bit for each byte.
  static_assert(kSize == 8 * sizeof(Mask));

  static Mask mask_of(Range range) {
    const auto below = [](Bytes end) { return end >= kSize ? ~Mask{0} : (Mask{1} << end) - 1; };
    return below(range.end) & ~below(range.begin);
  }

  struct Content {
    void merge(const Content& later) {
      for (Bytes at = 0; at < kSize; ++at) {
        if (later.knows(at)) bytes.at(at) = later.bytes.at(at);
      }
      known |= later.known;
    }
    bool knows(Bytes at) const { return at < kSize && (known >> at & 1U) != 0; }

    std::array<std::byte, kSize> bytes{};
    Mask known = 0;
  };

  // From now on these bytes are a request of their own, so that `hold` waits for no long one.
  void guard() { guarded_ = true; }
  bool guards(Bytes offset) const { return offset < kSize && guarded_; }

  // From now on they are kept here.
  void hold() {
    const std::lock_guard lock(mutex_);
    guarded_ = holds_ = true;
  }
  Content held() {
    const std::lock_guard lock(mutex_);
    return held_;
  }

  // The range is within the block.
  void write(Range range, const std::byte* data, FunctionRef<void()> to_the_file) {
    const std::lock_guard lock(mutex_);
    if (!holds_) return to_the_file();
    std::copy_n(data, range.size(), held_.bytes.begin() + range.begin);
    held_.known |= mask_of(range);
  }

 private:
  std::atomic<bool> guarded_{false};
  std::mutex mutex_;  // For the rest.
  bool holds_ = false;
  Content held_;
};

}  // namespace gpuio
