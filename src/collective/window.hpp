// A window's image in memory: byte i of the image is byte `window.begin + i` of the file.
#pragma once

#include <vector>

#include "collective/schedule.hpp"
#include "store/posix_store.hpp"

namespace gpuio::twophase {

// From the portions' first byte in the file to their last.
Range span_of(const std::vector<Portion>& portions);

// Finds the stretches of the file that portions fill.
class Coverage {
 public:
  // They count from the start of the span, which is no longer than a window.
  using Runs = std::shared_ptr<const std::vector<PosixStore::Run>>;
  Runs runs_of(const std::vector<Portion>& portions, Range span);
  static Runs whole(Range span);

 private:
  // A regular view gives window after window the same boxes.
  std::vector<Bytes> last_shape_;
  Runs last_runs_;
};

// A write spreads packed bytes over the image, and a read packs them from it.
void exchange_with_image(Direction direction, const Portion& portion, Range window,
                         std::byte* image, std::byte* packed);

}  // namespace gpuio::twophase
