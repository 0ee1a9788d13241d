#include "layout/datatype.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "layout/arrays.hpp"
#include "layout/contents.hpp"
#include "layout/predefined.hpp"
#include "support/failure.hpp"

namespace gpuio {
namespace {

using Parts = Layout::Parts;
using Elements = std::vector<std::reference_wrapper<const Datatype>>;

// The bounds of `count` copies, `stride` apart, of something with bounds `one`.
Range spread(Range one, Bytes count, Bytes stride) {
  const Bytes reach = checked_multiply(std::max<Bytes>(count - 1, 0), stride);
  return {checked_add(one.begin, std::min<Bytes>(reach, 0)),
          checked_add(one.end, std::max<Bytes>(reach, 0))};
}

Datatype vector_of(const Datatype& element, Bytes count, Bytes block, Bytes stride, Parts parts) {
  return {element.times(block).repeated(count, stride, parts),
          spread(spread(element.extent, block, element.extent.size()), count, stride),
          element.signature.repeated(checked_multiply(count, block))};
}

// The five constructors that take a list of displacements. `elements` has one type, or one a block.
Datatype list_of(const Contents& contents, const Elements& elements) {
  const int combiner = contents.combiner;
  const bool one_length =
      combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
  const bool in_elements =
      combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_INDEXED;
  const Bytes count = contents.arguments[0];
  const Bytes* lengths = contents.arguments.data() + 1;
  const Bytes* displacements = lengths + (one_length ? 1 : count);

  ListBuilder list(in_elements ? Parts::one_object : Parts::separate);
  std::optional<Range> extent;
  std::vector<Signature> signatures;
  const Datatype* element = nullptr;
  Bytes length = 0;
  Bytes unsigned_elements = 0;  // Of `element`, not yet in `signatures`.
  Layout block;
  const auto sign = [&] {
    if (element != nullptr) signatures.push_back(element->signature.repeated(unsigned_elements));
    unsigned_elements = 0;
  };
  for (Bytes i = 0; i < count; ++i) {
    const Datatype* next = &elements[combiner == MPI_COMBINER_STRUCT ? i : 0].get();
    const Bytes next_length = lengths[one_length ? 0 : i];
    if (next_length == 0) continue;
    if (next != element) sign();
    if (next != element || next_length != length) block = next->times(next_length);
    element = next;
    length = next_length;
    unsigned_elements = checked_add(unsigned_elements, length);

    const Bytes at = checked_multiply(displacements[i], in_elements ? element->extent.size() : 1);
    list.add(block.shifted(at));
    const Range own = spread(element->extent, length, element->extent.size());
    const Range placed{checked_add(at, own.begin), checked_add(at, own.end)};
    extent = extent
                 ? Range{std::min(extent->begin, placed.begin), std::max(extent->end, placed.end)}
                 : placed;
  }
  sign();
  return {list.finish(), extent.value_or(Range{}), Signature::sequence(signatures)};
}

Datatype construct(const Contents& contents, const Elements& elements) {
  const std::vector<Bytes>& argument = contents.arguments;
  switch (contents.combiner) {
    case MPI_COMBINER_DUP:
      return elements[0];
    case MPI_COMBINER_RESIZED:
      return {elements[0].get().layout,
              {argument[0], checked_add(argument[0], argument[1])},
              elements[0].get().signature};
    case MPI_COMBINER_CONTIGUOUS:
      return vector_of(elements[0], 1, argument[0], 0, Parts::one_object);
    case MPI_COMBINER_VECTOR:
      return vector_of(elements[0], argument[0], argument[1],
                       checked_multiply(argument[2], elements[0].get().extent.size()),
                       Parts::one_object);
    case MPI_COMBINER_HVECTOR:
      return vector_of(elements[0], argument[0], argument[1], argument[2], Parts::separate);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
      return list_of(contents, elements);
    case MPI_COMBINER_SUBARRAY:
      return subarray_of(elements[0], argument);
    case MPI_COMBINER_DARRAY:
      return darray_of(elements[0], argument);
    default:
      throw Error(Cause::type,
                  "the datatype has the unknown combiner " + std::to_string(contents.combiner));
  }
}

void check_nesting(int nesting) {
  if (nesting <= kMaxNesting) return;
  throw Error(Cause::type,
              "the datatype is nested more than " + std::to_string(kMaxNesting) + " deep");
}

class Decoder {
 public:
  explicit Decoder(Representation representation) : representation_(representation) {}

  struct Decoded {
    Datatype type;
    int nesting;  // The constructors on its longest path.
  };

  Decoded decode(MPI_Datatype type, int depth) {
    check_nesting(depth);
    Contents contents(type);
    if (is_predefined(type)) return {decode_predefined(type, contents, representation_), 0};

    Elements elements;
    elements.reserve(contents.types.size());
    int nesting = 1;
    for (OwnedType& element : contents.types) {
      const Decoded& part = remembered(element, depth + 1);
      elements.emplace_back(part.type);
      nesting = std::max(nesting, part.nesting + 1);
    }
    // A remembered part may have been met first at a lesser depth.
    check_nesting(depth + nesting);
    Datatype result = construct(contents, elements);

    // The MPI's word on the bounds includes its padding of structs, and explicit bounds inside.
    if (result.layout.size() == result.signature.size().packed) {
      MPI_Count lower = 0;
      MPI_Count extent = 0;
      check_mpi(PMPI_Type_get_extent_x(type, &lower, &extent));
      result.extent = {lower, checked_add(lower, extent)};
    }
    if (Bytes extent = 0; __builtin_sub_overflow(result.extent.end, result.extent.begin, &extent))
      throw_overflow();
    return {std::move(result), nesting};
  }

 private:
  // A struct of two of the same type, nested n deep, has 2^n paths but only n handles. Holding
  // each handle keeps the MPI from giving its value to another type meanwhile.
  const Decoded& remembered(OwnedType& type, int depth) {
    MPI_Datatype handle = type.get();
    auto found = known_.find(handle);
    if (found == known_.end()) {
      Decoded decoded = decode(handle, depth);
      found = known_.try_emplace(handle, std::move(type), std::move(decoded)).first;
    }
    return found->second.second;
  }

  Representation representation_;
  std::map<MPI_Datatype, std::pair<OwnedType, Decoded>> known_;
};

}  // namespace

Datatype decode(MPI_Datatype type, Representation representation) {
  return Decoder(representation).decode(type, 0).type;
}

}  // namespace gpuio
