// Random choices that are the same with every C++ library, as <random>'s distributions are not.
// Draw in separate statements or in braces: the order of a call's arguments is unspecified.
#ifndef GPUIO_TEST_MPI_MODEL_DICE_H_
#define GPUIO_TEST_MPI_MODEL_DICE_H_

#include <random>
#include <utility>
#include <vector>

namespace suite {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  // Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }

  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[engine_() % items.size()];
  }

  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[engine_() % left]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_MODEL_DICE_H_
