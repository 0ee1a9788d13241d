// A window's image in memory: byte i of the image is byte `window.begin + i` of the file.
#pragma once

#include <vector>

#include "collective/schedule.hpp"

namespace gpuio::twophase {

// From the portions' first byte in the file to their last.
Range span_of(const std::vector<Portion>& portions);

// Finds the stretches of the file that portions fill.
class Coverage {
 public:
  // Nothing if there are more than `most`.
  std::optional<std::vector<Range>> runs_of(const std::vector<Portion>& portions, std::size_t most);

 private:
  // A regular view gives window after window the same boxes.
  std::vector<Bytes> last_shape_;
  std::optional<std::vector<Range>> last_runs_;  // From the start of the span.
};

// A write spreads packed bytes over the image, and a read packs them from it.
void exchange_with_image(Direction direction, const Portion& portion, Range window,
                         std::byte* image, std::byte* packed);

}  // namespace gpuio::twophase
