#include "layout/external32.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cstring>

#include "layout/convert.hpp"

namespace gpuio {
namespace {

#if LDBL_MANT_DIG == 113
using Quad = long double;
#else
using Quad = __float128;
#endif
constexpr std::size_t kLongDoubleBytes = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double);

using Value = std::array<std::byte, sizeof(Quad)>;

// The common scalars, which differ from the file's in byte order alone.
bool swapped(const Scalar& scalar, const std::byte* from, std::byte* to, Bytes count) {
  if (scalar.kind != Scalar::Kind::same_size || scalar.packed > 8) return false;
  swap_bytes(scalar.packed, from, to, count);
  return true;
}

// What fills the bytes of an integer above those that are stored.
std::byte extension(const Scalar& scalar, const Value& value) {
  const bool negative = scalar.kind == Scalar::Kind::narrower_signed &&
                        std::to_integer<int>(value[scalar.stored - 1]) >= 0x80;
  return negative ? std::byte{0xff} : std::byte{0};
}

void encode(const Scalar& scalar, const std::byte* from, std::byte* to) {
  Value value{};
  std::memcpy(value.data(), from, scalar.packed);
  if (scalar.kind == Scalar::Kind::long_double) {
    long double native = 0;
    std::memcpy(&native, from, sizeof native);
    const Quad quad = native;
    std::memcpy(value.data(), &quad, sizeof quad);
  }
  if (std::count(value.begin() + scalar.stored, value.begin() + scalar.packed,
                 extension(scalar, value)) != scalar.packed - scalar.stored) {
    throw Error(Cause::conversion, "an integer does not fit in the " +
                                       std::to_string(scalar.stored) +
                                       " bytes that external32 gives its type");
  }
  std::reverse_copy(value.begin(), value.begin() + scalar.stored, to);
}

void decode(const Scalar& scalar, const std::byte* from, std::byte* to) {
  Value value{};
  std::reverse_copy(from, from + scalar.stored, value.begin());
  std::fill(value.begin() + scalar.stored, value.end(), extension(scalar, value));
  if (scalar.kind == Scalar::Kind::long_double) {
    Quad quad = 0;
    std::memcpy(&quad, value.data(), sizeof quad);
    const auto native = static_cast<long double>(quad);
    value = {};
    std::memcpy(value.data(), &native, kLongDoubleBytes);
  }
  std::memcpy(to, value.data(), scalar.packed);
}

template <class Convert>
void convert_all(const Signature& signature, Range packed, const std::byte* from,
                 Bytes Scalar::*from_size, std::byte* to, Bytes Scalar::*to_size, Convert convert) {
  signature.for_each(packed, [&](const Scalar& scalar, Bytes count) {
    if (!swapped(scalar, from, to, count)) {
      for (Bytes i = 0; i < count; ++i) {
        convert(scalar, from + i * scalar.*from_size, to + i * scalar.*to_size);
      }
    }
    from += count * scalar.*from_size;
    to += count * scalar.*to_size;
  });
}

}  // namespace

void encode_external32(const Signature& signature, Range packed, const std::byte* from,
                       std::byte* to) {
  convert_all(signature, packed, from, &Scalar::packed, to, &Scalar::stored, encode);
}

void decode_external32(const Signature& signature, Range packed, const std::byte* from,
                       std::byte* to) {
  convert_all(signature, packed, from, &Scalar::stored, to, &Scalar::packed, decode);
}

}  // namespace gpuio
