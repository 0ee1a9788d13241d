// ROMIO's file of hints, as people write it.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gpuio {

using HintMap = std::map<std::string, std::string>;

// A line is a key, then spaces, tabs or "=", then its value. "#" starts a comment. Of two lines
// with one key the first counts, as in ROMIO.
HintMap parse_hints_file(std::string_view text);

// From the file that ROMIO_HINTS names, or else /etc/romio-hints. It is read once.
HintMap hints_from_file();

}  // namespace gpuio
