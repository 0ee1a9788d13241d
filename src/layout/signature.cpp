#include "layout/signature.hpp"

#include <algorithm>

namespace gpuio {

struct Signature::Part {
  Point start;
  Signature signature;
};

Signature Signature::sequence(const std::vector<Signature>& parts) {
  std::vector<Part> merged;
  Point size;
  for (const Signature& part : parts) {
    if (part.count_ == 0) continue;
    const Bytes packed = checked_add(size.packed, part.size().packed);
    Signature* last = merged.empty() ? nullptr : &merged.back().signature;
    if (last != nullptr && last->parts_ == part.parts_ && last->scalar_ == part.scalar_) {
      last->count_ += part.count_;
    } else {
      merged.push_back({size, part});
    }
    size = {packed, size.stored + part.size().stored};
  }
  if (merged.empty()) return {};
  if (merged.size() == 1) return merged.front().signature;
  Signature result;
  result.parts_ = std::make_shared<const std::vector<Part>>(std::move(merged));
  result.count_ = 1;
  result.unit_ = size;
  return result;
}

Signature Signature::repeated(Bytes count) const {
  Signature result = *this;
  checked_multiply(size().packed, count);
  result.count_ *= count;
  return result;
}

const Signature::Part& Signature::part_at(Bytes Point::*side, Bytes offset) const {
  return *(
      std::upper_bound(parts_->begin(), parts_->end(), offset,
                       [&](Bytes value, const Part& part) { return value < part.start.*side; }) -
      1);
}

Point Signature::floor(Bytes Point::*side, Bytes offset) const {
  if (offset >= size().*side) return size();
  const Bytes whole = offset / (unit_.*side);
  const Point start{whole * unit_.packed, whole * unit_.stored};
  if (!parts_) return start;
  const Part& part = part_at(side, offset - start.*side);
  const Point inside = part.signature.floor(side, offset - start.*side - part.start.*side);
  return {start.packed + part.start.packed + inside.packed,
          start.stored + part.start.stored + inside.stored};
}

void Signature::for_each(Range packed, FunctionRef<void(const Scalar&, Bytes)> visit) const {
  if (packed.empty()) return;
  if (!parts_) return visit(scalar_, packed.size() / scalar_.packed);
  Bytes inside = packed.begin % unit_.packed;
  const Part* part = &part_at(&Point::packed, inside);
  inside -= part->start.packed;
  for (Bytes left = packed.size(); left > 0; inside = 0) {
    const Bytes length = std::min(left, part->signature.size().packed - inside);
    part->signature.for_each({inside, inside + length}, visit);
    left -= length;
    part = part == &parts_->back() ? parts_->data() : part + 1;
  }
}

}  // namespace gpuio
