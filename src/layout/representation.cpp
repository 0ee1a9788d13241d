#include "layout/representation.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cstring>

namespace gpuio {
namespace {

#if LDBL_MANT_DIG == 113
using Quad = long double;
#else
using Quad = __float128;
#endif
constexpr std::size_t kLongDoubleBytes = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double);

using Value = std::array<std::byte, sizeof(Quad)>;

// The common scalars, for which there are vector instructions.
bool convert_array(const Scalar& scalar, bool encoding, const std::byte* from, std::byte* to,
                   Bytes count) {
  if (scalar.kind == Scalar::Kind::double_as_float) {
    (encoding ? narrow_doubles : widen_floats)(from, to, count, scalar.order);
    return true;
  }
  const Bytes word = scalar.order == ByteOrder::native ? 1 : scalar.packed;
  if (scalar.kind != Scalar::Kind::same_size || word > 8) return false;
  swap_bytes(word, from, to, count * scalar.packed / word);
  return true;
}

// What fills the bytes of an integer above those that are stored.
std::byte extension(const Scalar& scalar, const Value& value) {
  const bool negative = scalar.kind == Scalar::Kind::narrower_signed &&
                        std::to_integer<int>(value[scalar.stored - 1]) >= 0x80;
  return negative ? std::byte{0xff} : std::byte{0};
}

void encode_one(const Scalar& scalar, const std::byte* from, std::byte* to) {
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

void decode_one(const Scalar& scalar, const std::byte* from, std::byte* to) {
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
    if (!convert_array(scalar, from_size == &Scalar::packed, from, to, count)) {
      for (Bytes i = 0; i < count; ++i) {
        convert(scalar, from + i * scalar.*from_size, to + i * scalar.*to_size);
      }
    }
    from += count * scalar.*from_size;
    to += count * scalar.*to_size;
  });
}

}  // namespace

void encode(const Signature& signature, Range packed, const std::byte* from, std::byte* to) {
  convert_all(signature, packed, from, &Scalar::packed, to, &Scalar::stored, encode_one);
}

void decode(const Signature& signature, Range packed, const std::byte* from, std::byte* to) {
  convert_all(signature, packed, from, &Scalar::stored, to, &Scalar::packed, decode_one);
}

}  // namespace gpuio
