#pragma once

#include <string>

namespace gpuio::crash {

// "FUNCTION (FILE+OFFSET), called from FUNCTION (FILE+OFFSET)": the first two libraries or programs
// on a stack, innermost first. The C library is left out, since its memcpy tells nobody anything.
std::string describe_callers(void* const* frames, int count);

}  // namespace gpuio::crash
