#include "layout/plain_filetype.hpp"

#include <algorithm>
#include <map>

#include "support/failure.hpp"

namespace gpuio {
namespace {

// One constructor of MPI 3 over a predefined type, with no empty block.
bool is_simple(MPI_Datatype type, bool resized = false) {
  if (is_predefined(type)) return true;
  const Contents contents(type);
  if (contents.large_counts) return false;
  const std::vector<Bytes>& argument = contents.arguments;
  const auto over_predefined = [&] { return is_predefined(contents.types[0].get()); };
  switch (contents.combiner) {
    case MPI_COMBINER_RESIZED:
      return !resized && argument[0] == 0 && is_simple(contents.types[0].get(), true);
    case MPI_COMBINER_SUBARRAY:
      return !resized && over_predefined();
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_CONTIGUOUS:
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
      return over_predefined();
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
      return !resized && over_predefined();
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
      return !resized && over_predefined() &&
             std::count(argument.begin() + 1, argument.begin() + 1 + argument[0], 0) == 0;
    default:
      return false;
  }
}

template <class Construct, class... Arguments>
OwnedType made(Construct construct, Arguments... arguments) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  check_mpi(construct(arguments..., &type));
  return OwnedType(type);
}

// Each shared node is rebuilt once, or a type that doubles at each level would take 2^n handles.
using Rebuilt = std::map<const Node*, OwnedType>;

OwnedType rebuild(const Layout& layout, Rebuilt& rebuilt);

MPI_Datatype rebuild_once(const Layout& layout, Rebuilt& rebuilt) {
  auto found = rebuilt.find(layout.node());
  if (found == rebuilt.end())
    found = rebuilt.emplace(layout.node(), rebuild(layout, rebuilt)).first;
  return found->second.get();
}

// The layout, moved so that its lowest byte is at zero.
OwnedType rebuild(const Layout& layout, Rebuilt& rebuilt) {
  if (layout.contiguous()) return made(PMPI_Type_contiguous, narrow<int>(layout.size()), MPI_BYTE);
  const Node& node = *layout.node();
  if (node.is_repeat()) {
    const OwnedType run = node.element.contiguous() ? rebuild(node.element, rebuilt) : OwnedType();
    return made(PMPI_Type_create_hvector, narrow<int>(node.count), 1, node.stride,
                node.element.contiguous() ? run.get() : rebuild_once(node.element, rebuilt));
  }
  std::vector<int> lengths;
  std::vector<MPI_Aint> places;
  std::vector<MPI_Datatype> types;
  for (std::size_t i = 0; i < node.entries.size(); ++i) {
    const Layout entry = node.entry(i);
    lengths.push_back(entry.contiguous() ? narrow<int>(entry.size()) : 1);
    places.push_back(entry.bounds().begin - node.bounds.begin);
    types.push_back(entry.contiguous() ? MPI_BYTE : rebuild_once(entry, rebuilt));
  }
  const int count = narrow<int>(static_cast<Bytes>(lengths.size()));
  if (node.children.empty())
    return made(PMPI_Type_create_hindexed, count, lengths.data(), places.data(), MPI_BYTE);
  return made(PMPI_Type_create_struct, count, lengths.data(), places.data(), types.data());
}

}  // namespace

bool romio_flattens(MPI_Datatype filetype) { return is_simple(filetype); }

std::optional<PlainFiletype> plain_filetype(const Datatype& filetype) {
  const Range bounds = filetype.layout.bounds();
  if (bounds.empty() || bounds.begin < 0) return std::nullopt;
  Rebuilt rebuilt;
  OwnedType plain = made(PMPI_Type_create_resized, rebuild(filetype.layout, rebuilt).get(), 0,
                         filetype.extent.size());
  MPI_Datatype handle = plain.get();
  check_mpi(PMPI_Type_commit(&handle));
  return PlainFiletype{std::move(plain), bounds.begin};
}

}  // namespace gpuio
