#include "mpi/harness/scenario.h"

#include <algorithm>
#include <sstream>

#include "mpi/harness/world.h"

namespace suite {

Pieces before_end(const Pieces& pieces, int64_t end) {
  Pieces kept;
  for (const Piece& piece : pieces) {
    if (piece.offset < end)
      kept.push_back({piece.offset, std::min(piece.bytes, end - piece.offset)});
  }
  return kept;
}

void Scenario::place_in_rank_order() {
  for (size_t i = 1; i < parts.size(); ++i)
    parts[i].offset = parts[i - 1].offset + parts[i - 1].etypes();
}

int64_t Scenario::end_of_parts() const {
  int64_t end = 0;
  for (const Part& part : parts) {
    const Piece reach = hull(part.in_file());
    end = std::max(end, reach.offset + reach.bytes);
  }
  return end;
}

std::string Scenario::text() const {
  std::ostringstream out;
  out << call.name << (atomic ? " atomic" : "") << (external32 ? " external32" : "")
      << (with_status ? "" : " MPI_STATUS_IGNORE");
  for (const auto& [key, value] : hints) out << ' ' << key << '=' << value;
  if (file_size) out << ", file of " << *file_size << " bytes";
  for (size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    out << "\n  rank " << i << ": " << part.count << " x " << part.type.text() << " in "
        << (part.null_buffer ? "no" : name_of(part.memory)) << " memory"
        << (part.from_bottom ? ", from MPI_BOTTOM" : "")
        << (part.frees_type_early ? ", freed early" : "") << "\n    at " << part.offset
        << " of view " << part.view.displacement << ", " << part.view.etype.text() << ", "
        << part.view.filetype.text();
  }
  return out.str();
}

Scenario in_rank_order(const Call& call, const Part& part, const Hints& hints) {
  Scenario scenario{call, std::vector<Part>(ranks(), part), hints};
  scenario.place_in_rank_order();
  return scenario;
}

Scenario interleaved(const Call& call, const Part& part, int block_bytes, const Hints& hints) {
  Scenario scenario{call, std::vector<Part>(ranks(), part), hints};
  for (int owner = 0; owner < ranks(); ++owner)
    scenario.parts[owner].view = interleaved_view(owner, block_bytes);
  return scenario;
}

}  // namespace suite
