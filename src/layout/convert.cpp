#include "layout/convert.hpp"

#include <cstring>

namespace gpuio {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "conversion needs a little-endian host");

// Inlined code is compiled for its caller's instruction set.
#define GPUIO_INLINE __attribute__((always_inline)) inline

template <class Number, int kLanes>
struct Lanes {
  typedef Number Vector __attribute__((vector_size(sizeof(Number) * kLanes)));
};
template <class Number, int kLanes>
using Vector = typename Lanes<Number, kLanes>::Vector;

// Exchanges neighbouring bytes, then pairs, then halves.
template <class Word, class Words>
GPUIO_INLINE void reverse(Words& words) {
  constexpr auto kBytes = static_cast<Word>(0x00ff'00ff'00ff'00ff);
  constexpr auto kPairs = static_cast<Word>(0x0000'ffff'0000'ffff);
  words = (words & kBytes) << 8 | (words >> 8 & kBytes);
  if constexpr (sizeof(Word) >= 4) words = (words & kPairs) << 16 | (words >> 16 & kPairs);
  if constexpr (sizeof(Word) == 8) words = words << 32 | words >> 32;
}

// A step converts `kLanes` numbers, and reads all of them before it writes any.
template <class Word>
struct Swap {
  static constexpr Bytes kFrom = sizeof(Word);
  static constexpr Bytes kTo = sizeof(Word);

  template <int kLanes>
  static GPUIO_INLINE void step(const std::byte* from, std::byte* to) {
    Vector<Word, kLanes> words;
    std::memcpy(&words, from, sizeof words);
    reverse<Word>(words);
    std::memcpy(to, &words, sizeof words);
  }
};

template <ByteOrder kOrder>
struct Narrow {
  static constexpr Bytes kFrom = sizeof(double);
  static constexpr Bytes kTo = sizeof(float);

  template <int kLanes>
  static GPUIO_INLINE void step(const std::byte* from, std::byte* to) {
    Vector<double, kLanes> doubles;
    std::memcpy(&doubles, from, sizeof doubles);
    const auto floats = __builtin_convertvector(doubles, Vector<float, kLanes>);
    Vector<std::uint32_t, kLanes> words;
    std::memcpy(&words, &floats, sizeof words);
    if constexpr (kOrder == ByteOrder::big_endian) reverse<std::uint32_t>(words);
    std::memcpy(to, &words, sizeof words);
  }
};

template <ByteOrder kOrder>
struct Widen {
  static constexpr Bytes kFrom = sizeof(float);
  static constexpr Bytes kTo = sizeof(double);

  template <int kLanes>
  static GPUIO_INLINE void step(const std::byte* from, std::byte* to) {
    Vector<std::uint32_t, kLanes> words;
    std::memcpy(&words, from, sizeof words);
    if constexpr (kOrder == ByteOrder::big_endian) reverse<std::uint32_t>(words);
    Vector<float, kLanes> floats;
    std::memcpy(&floats, &words, sizeof floats);
    const auto doubles = __builtin_convertvector(floats, Vector<double, kLanes>);
    std::memcpy(to, &doubles, sizeof doubles);
  }
};

template <class Step, Bytes kRegister>
GPUIO_INLINE void in_steps(const std::byte* from, std::byte* to, Bytes count) {
  constexpr int kLanes = kRegister / (Step::kFrom > Step::kTo ? Step::kFrom : Step::kTo);
  Bytes i = 0;
  for (; i + kLanes <= count; i += kLanes)
    Step::template step<kLanes>(from + i * Step::kFrom, to + i * Step::kTo);
  for (; i < count; ++i) Step::template step<1>(from + i * Step::kFrom, to + i * Step::kTo);
}

#ifdef __x86_64__
template <class Step>
__attribute__((target("avx2"))) void with_avx2(const std::byte* from, std::byte* to, Bytes count) {
  in_steps<Step, 32>(from, to, count);
}
#endif

template <class Step>
void convert(const std::byte* from, std::byte* to, Bytes count) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2<Step>(from, to, count);
#endif
  in_steps<Step, 16>(from, to, count);
}

}  // namespace

void swap_bytes(Bytes width, const std::byte* from, std::byte* to, Bytes count) {
  switch (width) {
    case 2:
      return convert<Swap<std::uint16_t>>(from, to, count);
    case 4:
      return convert<Swap<std::uint32_t>>(from, to, count);
    case 8:
      return convert<Swap<std::uint64_t>>(from, to, count);
    default:
      if (to != from) std::memmove(to, from, count);
  }
}

void narrow_doubles(const std::byte* from, std::byte* to, Bytes count, ByteOrder order) {
  if (order == ByteOrder::native) return convert<Narrow<ByteOrder::native>>(from, to, count);
  convert<Narrow<ByteOrder::big_endian>>(from, to, count);
}

void widen_floats(const std::byte* from, std::byte* to, Bytes count, ByteOrder order) {
  if (order == ByteOrder::native) return convert<Widen<ByteOrder::native>>(from, to, count);
  convert<Widen<ByteOrder::big_endian>>(from, to, count);
}

}  // namespace gpuio
