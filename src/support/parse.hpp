// Values as people type them: case and surrounding white space never matter.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/bytes.hpp"

namespace gpuio {

std::string_view trim(std::string_view text);

// Trimmed, in lower case.
std::string fold(std::string_view text);

// "8388608", "8M", "8 MB", "8MiB", "0.5g". Units are powers of 1024.
std::optional<Bytes> parse_size(std::string_view text);

// The shortest spelling that parse_size reads back exactly.
std::string format_size(Bytes size);

// "1", "true", "on", "yes", "enable", and their opposites.
std::optional<bool> parse_switch(std::string_view text);

}  // namespace gpuio
