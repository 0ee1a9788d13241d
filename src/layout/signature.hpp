#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "layout/convert.hpp"
#include "support/function_ref.hpp"

namespace gpuio {

// A number, as far as converting it needs to know. A complex number is two.
struct Scalar {
  enum class Kind { same_size, narrower_signed, narrower_unsigned, long_double, double_as_float };
  Kind kind = Kind::same_size;
  Bytes packed = 1;
  Bytes stored = 1;
  ByteOrder order = ByteOrder::big_endian;

  bool operator==(const Scalar& other) const {
    return kind == other.kind && packed == other.packed && stored == other.stored &&
           order == other.order;
  }
};

// One place in a transfer, as an offset in the native bytes and in the file's.
struct Point {
  Bytes packed = 0;
  Bytes stored = 0;
};

// The scalars of a datatype in order, without their places. Immutable.
class Signature {
 public:
  Signature() = default;
  explicit Signature(Scalar scalar)
      : scalar_(scalar), count_(1), unit_{scalar.packed, scalar.stored} {}
  static Signature sequence(const std::vector<Signature>& parts);
  Signature repeated(Bytes count) const;

  Point size() const { return {count_ * unit_.packed, count_ * unit_.stored}; }

  // Its scalar, if all are alike.
  std::optional<Scalar> only_scalar() const {
    return parts_ ? std::nullopt : std::optional(scalar_);
  }

  // The last boundary between scalars at or before `offset`, measured as `side` of a Point.
  Point floor(Bytes Point::*side, Bytes offset) const;

  // Calls visit(scalar, count) for the scalars between two boundaries, given as packed offsets.
  void for_each(Range packed, FunctionRef<void(const Scalar&, Bytes)> visit) const;

 private:
  struct Part;
  const Part& part_at(Bytes Point::*side, Bytes offset) const;

  // `count_` times either `scalar_` or the sequence `parts_`, of size `unit_`.
  Scalar scalar_;
  std::shared_ptr<const std::vector<Part>> parts_;
  Bytes count_ = 0;
  Point unit_{1, 1};
};

}  // namespace gpuio
