// Each constructor states its typemap as blocks of the old type, then makes the real datatype.
#include <algorithm>

#include "mpi/harness/world.h"
#include "mpi/model/type.h"

#if MPI_VERSION >= 4
#define SUITE_CONSTRUCT(name, ...)                                      \
  constructed([&](MPI_Datatype* out) {                                  \
    return large ? name##_c(__VA_ARGS__, out) : name(__VA_ARGS__, out); \
  })
#else
#define SUITE_CONSTRUCT(name, ...) \
  constructed([&](MPI_Datatype* out) { return name(__VA_ARGS__, out); })
#endif

namespace suite {
namespace {

template <class Constructor>
MPI_Datatype constructed(Constructor construct) {
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  SUITE_MPI(construct(&handle));
  return handle;
}

// An array argument of whichever integer type the call takes.
class Array {
 public:
  explicit Array(const Numbers& numbers) : numbers_(numbers) {}

  template <class Integer>
  operator const Integer*() {
    auto converted = std::make_shared<std::vector<Integer>>(numbers_.begin(), numbers_.end());
    storage_ = converted;
    return converted->data();
  }

 private:
  const Numbers& numbers_;
  std::shared_ptr<void> storage_;
};

int count_of(const Numbers& numbers) { return static_cast<int>(numbers.size()); }

std::string show(int64_t number) { return std::to_string(number); }
std::string show(const Type& type) { return type.text(); }

std::string show(const Distribution& distribution) {
  const char* kind = distribution.kind == MPI_DISTRIBUTE_NONE    ? "none"
                     : distribution.kind == MPI_DISTRIBUTE_BLOCK ? "block"
                                                                 : "cyclic";
  const bool given = distribution.argument != MPI_DISTRIBUTE_DFLT_DARG;
  return kind + (given ? show(distribution.argument) : "") + "/" + show(distribution.processes);
}

template <class Item>
std::string show(const std::vector<Item>& items) {
  constexpr size_t kMostShown = 16;
  std::string text = "{";
  for (size_t i = 0; i < std::min(items.size(), kMostShown); ++i)
    text += (i ? "," : "") + show(items[i]);
  return text + (items.size() > kMostShown ? ",...}" : "}");
}

template <class... Argument>
std::string describe(std::string name, bool large, const Argument&... arguments) {
  name += large ? "_c(" : "(";
  ((name += show(arguments) + ", "), ...);
  return name.substr(0, name.size() - 2) + ")";
}

void append_block(Pieces& map, int64_t offset, int64_t length, const Type& old) {
  for (const Piece& element : old.repeated(length))
    map.push_back({offset + element.offset, element.bytes});
}

Pieces blocks(const Numbers& lengths, const Numbers& places, int64_t unit, const Type& old) {
  Pieces map;
  for (size_t i = 0; i < places.size(); ++i) append_block(map, places[i] * unit, lengths[i], old);
  return map;
}

Pieces equal_blocks(int length, const Numbers& places, int64_t unit, const Type& old) {
  return blocks(Numbers(places.size(), length), places, unit, old);
}

Numbers range(int64_t first, int64_t count) {
  Numbers numbers;
  for (int64_t i = 0; i < count; ++i) numbers.push_back(first + i);
  return numbers;
}

// The cells of an array whose index on every axis is among that axis's chosen ones.
Pieces cells(Numbers sizes, std::vector<Numbers> chosen, int order, const Type& old) {
  if (order == MPI_ORDER_FORTRAN) {
    std::reverse(sizes.begin(), sizes.end());
    std::reverse(chosen.begin(), chosen.end());
  }
  Numbers places{0};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    Numbers inner;
    for (const int64_t outer : places) {
      for (const int64_t index : chosen[axis]) inner.push_back(outer * sizes[axis] + index);
    }
    places = std::move(inner);
  }
  return equal_blocks(1, places, old.extent(), old);
}

Numbers owned_indices(int64_t size, const Distribution& distribution, int coordinate) {
  int64_t block = distribution.argument;
  if (distribution.kind == MPI_DISTRIBUTE_NONE) {
    block = size;
  } else if (distribution.argument == MPI_DISTRIBUTE_DFLT_DARG) {
    block = distribution.kind == MPI_DISTRIBUTE_CYCLIC
                ? 1
                : (size + distribution.processes - 1) / distribution.processes;
  }
  Numbers owned;
  for (int64_t index = 0; index < size; ++index) {
    if (index / block % distribution.processes == coordinate) owned.push_back(index);
  }
  return owned;
}

}  // namespace

Type Constructors::dup(const Type& old) const {
  return {constructed([&](MPI_Datatype* out) { return MPI_Type_dup(old.handle(), out); }),
          old.elements(), describe("dup", false, old)};
}

Type Constructors::contiguous(int count, const Type& old) const {
  return {SUITE_CONSTRUCT(MPI_Type_contiguous, count, old.handle()), old.repeated(count),
          describe("contiguous", large, count, old)};
}

Type Constructors::vector(int count, int length, int stride, const Type& old) const {
  return {SUITE_CONSTRUCT(MPI_Type_vector, count, length, stride, old.handle()),
          equal_blocks(length, range(0, count), stride * old.extent(), old),
          describe("vector", large, count, length, stride, old)};
}

Type Constructors::hvector(int count, int length, int64_t stride, const Type& old) const {
  return {SUITE_CONSTRUCT(MPI_Type_create_hvector, count, length, stride, old.handle()),
          equal_blocks(length, range(0, count), stride, old),
          describe("hvector", large, count, length, stride, old)};
}

Type Constructors::indexed(const Numbers& lengths, const Numbers& places, const Type& old) const {
  return {SUITE_CONSTRUCT(MPI_Type_indexed, count_of(places), Array(lengths), Array(places),
                          old.handle()),
          blocks(lengths, places, old.extent(), old),
          describe("indexed", large, lengths, places, old)};
}

Type Constructors::hindexed(const Numbers& lengths, const Numbers& places, const Type& old) const {
  return {SUITE_CONSTRUCT(MPI_Type_create_hindexed, count_of(places), Array(lengths), Array(places),
                          old.handle()),
          blocks(lengths, places, 1, old), describe("hindexed", large, lengths, places, old)};
}

Type Constructors::indexed_block(int length, const Numbers& places, const Type& old) const {
  return {SUITE_CONSTRUCT(MPI_Type_create_indexed_block, count_of(places), length, Array(places),
                          old.handle()),
          equal_blocks(length, places, old.extent(), old),
          describe("indexed_block", large, length, places, old)};
}

Type Constructors::hindexed_block(int length, const Numbers& places, const Type& old) const {
  return {SUITE_CONSTRUCT(MPI_Type_create_hindexed_block, count_of(places), length, Array(places),
                          old.handle()),
          equal_blocks(length, places, 1, old),
          describe("hindexed_block", large, length, places, old)};
}

Type Constructors::structure(const Numbers& lengths, const Numbers& places,
                             const std::vector<Type>& members) const {
  Pieces map;
  std::vector<MPI_Datatype> handles;
  for (size_t i = 0; i < members.size(); ++i) {
    append_block(map, places[i], lengths[i], members[i]);
    handles.push_back(members[i].handle());
  }
  return {SUITE_CONSTRUCT(MPI_Type_create_struct, count_of(places), Array(lengths), Array(places),
                          handles.data()),
          std::move(map), describe("structure", large, lengths, places, members)};
}

Type Constructors::subarray(const Numbers& sizes, const Numbers& subsizes, const Numbers& starts,
                            int order, const Type& old) const {
  std::vector<Numbers> chosen;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    chosen.push_back(range(starts[axis], subsizes[axis]));
  return {SUITE_CONSTRUCT(MPI_Type_create_subarray, count_of(sizes), Array(sizes), Array(subsizes),
                          Array(starts), order, old.handle()),
          cells(sizes, chosen, order, old),
          describe(order == MPI_ORDER_C ? "subarray" : "fortran_subarray", large, sizes, subsizes,
                   starts, old)};
}

Type Constructors::darray(int process, const Numbers& sizes,
                          const std::vector<Distribution>& distributions, int order,
                          const Type& old) const {
  Numbers kinds(sizes.size());
  Numbers arguments(sizes.size());
  Numbers grid(sizes.size());
  std::vector<Numbers> chosen(sizes.size());
  int processes = 1;
  // The grid of processes is row-major whatever the array's order.
  for (size_t axis = sizes.size(); axis-- > 0;) {
    const Distribution& distribution = distributions[axis];
    kinds[axis] = distribution.kind;
    arguments[axis] = distribution.argument;
    grid[axis] = distribution.processes;
    chosen[axis] =
        owned_indices(sizes[axis], distribution, process / processes % distribution.processes);
    processes *= distribution.processes;
  }
  return {SUITE_CONSTRUCT(MPI_Type_create_darray, processes, process, count_of(sizes), Array(sizes),
                          Array(kinds), Array(arguments), Array(grid), order, old.handle()),
          cells(sizes, chosen, order, old),
          describe(order == MPI_ORDER_C ? "darray" : "fortran_darray", large, process, sizes,
                   distributions, old)};
}

Type Constructors::resized(const Type& old, int64_t lower_bound, int64_t extent) const {
  return {SUITE_CONSTRUCT(MPI_Type_create_resized, old.handle(), lower_bound, extent),
          old.elements(), describe("resized", large, old, lower_bound, extent)};
}

}  // namespace suite
