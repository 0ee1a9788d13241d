// Fetching scattered pieces as a few spans, gaps included, to be packed by the CPU.
#pragma once

#include <vector>

#include "support/box.hpp"

namespace gpuio {

// What the choices between ways of copying are made from, in nanoseconds.
namespace cost {
constexpr double kCommand = 2000;
constexpr double kLinkByte = 1.0 / 25;
constexpr double kCpuByte = 1.0 / 8;
constexpr double kCpuPiece = 4;
constexpr double kBatchedPiece = kCommand / 4;
constexpr double kLaunch = 5000;
constexpr double kKernelRow = 0.1;
}  // namespace cost

struct Span {
  Range range;
  const Piece* first;
  const Piece* last;  // One past.
};

// Reorders `pieces` into groups that are worth one copy each. A span of several pieces is no
// longer than `longest`.
std::vector<Span> plan_spans(std::vector<Piece>& pieces, Bytes longest);

}  // namespace gpuio
