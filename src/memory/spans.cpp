#include "memory/spans.hpp"

#include <algorithm>

namespace gpuio {
namespace {

// Halves the address range until a group fits and its gaps cost less than the commands saved.
void split(Piece* first, Piece* last, Bytes longest, std::vector<Span>& spans) {
  Range range{kNoLimit, -kNoLimit};
  Bytes last_start = -kNoLimit;
  for (const Piece* piece = first; piece != last; ++piece) {
    range = {std::min(range.begin, piece->at), std::max(range.end, piece->at + piece->width)};
    last_start = std::max(last_start, piece->at);
  }
  const auto count = static_cast<double>(last - first);
  const bool worth_it =
      static_cast<double>(range.size()) * cost::kLinkByte < count * cost::kCommand;
  if (last - first == 1 || (range.size() <= longest && worth_it)) {
    spans.push_back({range, first, last});
    return;
  }
  const Bytes middle = range.begin + (last_start - range.begin) / 2;
  Piece* upper =
      last_start == range.begin
          ? first + (last - first) / 2
          : std::partition(first, last, [&](const Piece& piece) { return piece.at <= middle; });
  split(first, upper, longest, spans);
  split(upper, last, longest, spans);
}

}  // namespace

std::vector<Span> plan_spans(std::vector<Piece>& pieces, Bytes longest) {
  std::vector<Span> spans;
  if (!pieces.empty()) split(pieces.data(), pieces.data() + pieces.size(), longest, spans);
  return spans;
}

}  // namespace gpuio
