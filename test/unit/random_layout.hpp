#pragma once

#include <random>
#include <vector>

#include "layout/layout.hpp"

namespace gpuio {

// A layout, and the place of each of its bytes worked out the slow way.
struct ModelledLayout {
  Layout layout;
  std::vector<Bytes> places;
};

inline Bytes between(std::mt19937& random, Bytes low, Bytes high) {
  return std::uniform_int_distribution<Bytes>(low, high)(random);
}

inline void append_places(ModelledLayout& to, const ModelledLayout& part, Bytes shift) {
  for (const Bytes place : part.places) to.places.push_back(place + shift);
}

// Strides are often dense or regular, since that is where layouts are simplified.
inline ModelledLayout random_layout(std::mt19937& random, int depth) {
  ModelledLayout result;
  if (depth == 0) {
    result.layout = Layout::run(between(random, 0, 6));
    for (Bytes i = 0; i < result.layout.size(); ++i) result.places.push_back(i);
    return result;
  }
  ModelledLayout part = random_layout(random, depth - 1);
  const Bytes dense = part.layout.bounds().size();
  const Bytes stride =
      between(random, 0, 3) == 0 ? between(random, -40, 40) : dense + between(random, 0, 1) * 3;
  const Bytes count = between(random, 0, part.places.size() < 20 ? 20 : 4);
  if (between(random, 0, 1) == 0) {
    result.layout = part.layout.repeated(count, stride);
    for (Bytes i = 0; i < count; ++i) append_places(result, part, i * stride);
    return result;
  }
  const bool regular = between(random, 0, 1) == 0;
  ListBuilder list(Layout::Parts::separate);
  for (Bytes i = 0, at = between(random, -9, 9); i < count; ++i, at += stride) {
    if (!regular && between(random, 0, 2) == 0) part = random_layout(random, depth - 1);
    if (!regular) at += between(random, 0, 2);
    list.add(part.layout.shifted(at));
    append_places(result, part, at);
  }
  result.layout = list.finish();
  return result;
}

}  // namespace gpuio
