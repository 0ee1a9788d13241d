#include "mpi/model/type.h"

#include <algorithm>

#include "mpi/harness/world.h"

namespace suite {
namespace {

int64_t total_bytes(const Pieces& pieces) {
  int64_t total = 0;
  for (const Piece& piece : pieces) total += piece.bytes;
  return total;
}

Pieces single_element(MPI_Datatype predefined) {
  int size = 0;
  SUITE_MPI(MPI_Type_size(predefined, &size));
  return {{0, size}};
}

Piece bounds_of(MPI_Datatype type) {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  SUITE_MPI(MPI_Type_get_extent(type, &lower, &extent));
  return {lower, extent};
}

}  // namespace

Type::Type(MPI_Datatype predefined) : Type(predefined, single_element(predefined)) {}

Type::Type(MPI_Datatype predefined, Pieces elements) {
  char name[MPI_MAX_OBJECT_NAME] = {};
  int length = 0;
  SUITE_MPI(MPI_Type_get_name(predefined, name, &length));
  const int64_t size = total_bytes(elements);
  state_ = std::make_shared<State>(State{predefined, std::move(elements), name, size});
}

Type::Type(MPI_Datatype derived, Pieces elements, std::string text) {
  SUITE_MPI(MPI_Type_commit(&derived));
  const int64_t size = total_bytes(elements);
  state_.reset(new State{derived, std::move(elements), std::move(text), size}, [](State* state) {
    MPI_Type_free(&state->handle);
    delete state;
  });
}

int64_t Type::lower_bound() const { return bounds_of(handle()).offset; }
int64_t Type::extent() const { return bounds_of(handle()).bytes; }

Pieces Type::repeated(int64_t count) const {
  const int64_t step = extent();
  Pieces all;
  all.reserve(static_cast<size_t>(count) * elements().size());
  for (int64_t instance = 0; instance < count; ++instance) {
    for (const Piece& element : elements())
      all.push_back({instance * step + element.offset, element.bytes});
  }
  return all;
}

Type opaque_block(int bytes) {
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  SUITE_MPI(MPI_Type_contiguous(bytes, MPI_BYTE, &handle));
  return {handle, {{0, bytes}}, "block(" + std::to_string(bytes) + ")"};
}

Piece hull(const Pieces& pieces) {
  if (pieces.empty()) return {0, 0};
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;
  for (const Piece& piece : pieces) {
    low = std::min(low, piece.offset);
    high = std::max(high, piece.offset + piece.bytes);
  }
  return {low, high - low};
}

}  // namespace suite
