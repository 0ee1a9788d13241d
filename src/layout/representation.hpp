// Converts packed bytes to and from a file's representation, which a signature's scalars describe.
#pragma once

#include "layout/signature.hpp"

namespace gpuio {

// No scalar is stored wider than it is packed, so both directions work in place: encoding when
// `to` is at or before `from`, decoding when the two ranges end together.
void encode(const Signature& signature, Range packed, const std::byte* from, std::byte* to);
void decode(const Signature& signature, Range packed, const std::byte* from, std::byte* to);

}  // namespace gpuio
