// The MPI's own hints that gpuio knows how to spell. ROMIO takes "8M" for 8 bytes, and drops "On".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuio {

struct MpiHint {
  const char* key;
  // The value as the MPI reads it; empty if `text` is not one that the hint accepts.
  std::optional<std::string> (*plain)(std::string_view text);
  const char* accepts;
  // Stands in for a bad value, which ROMIO would otherwise find in its own reading of the hints
  // file. Null to leave the hint out.
  const char* fallback;
};

const std::vector<MpiHint>& mpi_hint_table();

// Null if `key` is not in the table.
const MpiHint* find_mpi_hint(std::string_view key);

}  // namespace gpuio
