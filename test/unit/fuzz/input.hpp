// What the fuzzers share. Each defines libFuzzer's entry point, which seeded_main.cpp calls too.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

#define REQUIRE(property) ((property) ? void() : ::fuzz::violated(#property, __FILE__, __LINE__))

namespace fuzz {

// Holds any sum or product of two offsets, so that an oracle cannot overflow with the product.
using Wide = __int128;

[[noreturn]] inline void violated(const char* property, const char* file, int line) {
  std::printf("%s:%d: not true: %s\n", file, line, property);
  std::fflush(stdout);
  std::abort();
}

// Choices read from the fuzzer's bytes; past their end, from zeros.
// Draw in separate statements or in braces: the order of a call's arguments is unspecified.
class Input {
 public:
  Input(const std::uint8_t* data, std::size_t size) : next_(data), end_(data + size) {}

  bool empty() const { return next_ == end_; }
  std::uint8_t byte() { return empty() ? 0 : *next_++; }
  bool one_in(int n) { return between(1, n) == n; }

  // Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    Wide value = 0;
    for (Wide left = Wide{high} - low; left > 0; left >>= 8) value = value << 8 | byte();
    return static_cast<std::int64_t>(low + value % (Wide{high} - low + 1));
  }

  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[between(0, static_cast<std::int64_t>(items.size()) - 1)];
  }

  // Near a power of two, where arithmetic breaks.
  std::int64_t huge() {
    const Wide power = Wide{1} << between(8, 63);
    const Wide value = power + between(-2, 2);
    return value > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(value);
  }

 private:
  const std::uint8_t* next_;
  const std::uint8_t* end_;
};

}  // namespace fuzz
