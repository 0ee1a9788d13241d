// MPI's portable representation: big-endian, with the sizes that the standard fixes.
#pragma once

#include "layout/signature.hpp"

namespace gpuio {

// No scalar is stored wider than it is packed, so both directions work in place: encoding when
// `to` is at or before `from`, decoding when the two ranges end together.
void encode_external32(const Signature& signature, Range packed, const std::byte* from,
                       std::byte* to);
void decode_external32(const Signature& signature, Range packed, const std::byte* from,
                       std::byte* to);

}  // namespace gpuio
