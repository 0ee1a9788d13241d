#include "frontend/pnetcdf/element.hpp"

#include <vector>

#include "frontend/pnetcdf/library.hpp"

namespace gpuio::pnetcdf {
namespace {

// The older calls refuse a datatype that a large-count constructor made.
struct Envelope {
  explicit Envelope(MPI_Datatype of) : type(of) {
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
#else
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
  }

  std::vector<MPI_Datatype> children() const {
    std::vector<int> integer(integers);
    std::vector<MPI_Aint> address(addresses);
    std::vector<MPI_Datatype> child(types);
#if MPI_VERSION >= 4
    std::vector<MPI_Count> count(counts);
    PMPI_Type_get_contents_c(type, integers, addresses, counts, types, integer.data(),
                             address.data(), count.data(), child.data());
#else
    PMPI_Type_get_contents(type, integers, addresses, types, integer.data(), address.data(),
                           child.data());
#endif
    return child;
  }

  MPI_Datatype type;
#if MPI_VERSION >= 4
  MPI_Count integers = 0, addresses = 0, counts = 0, types = 0;
#else
  int integers = 0, addresses = 0, types = 0;
#endif
  int combiner = MPI_COMBINER_NAMED;
};

// Returns whether all the leaves so far agree.
bool visit(MPI_Datatype type, Element& element) {
  const Envelope envelope(type);
  if (envelope.types == 0) {
    if (element.type == MPI_DATATYPE_NULL) element.type = type;
    return element.type == type;
  }
  if (envelope.combiner != MPI_COMBINER_DUP && envelope.combiner != MPI_COMBINER_CONTIGUOUS)
    element.plain = false;
  bool agree = true;
  for (MPI_Datatype child : envelope.children()) {
    agree = visit(child, element) && agree;
    if (!is_predefined(child)) PMPI_Type_free(&child);
  }
  return agree;
}

}  // namespace

bool is_predefined(MPI_Datatype type) { return Envelope(type).types == 0; }

MPI_Offset size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  PMPI_Type_size_x(type, &size);
  return size;
}

Element element_of(MPI_Datatype type) {
  Element element{MPI_DATATYPE_NULL, true};
  if (!visit(type, element))
    throw Failure(NC_EMULTITYPES, "the buffer's datatype mixes predefined types");
  return element;
}

MPI_Datatype native_type(nc_type type) {
  switch (type) {
    case NC_CHAR:
      return MPI_CHAR;
    case NC_BYTE:
      return MPI_SIGNED_CHAR;
    case NC_UBYTE:
      return MPI_UNSIGNED_CHAR;
    case NC_SHORT:
      return MPI_SHORT;
    case NC_USHORT:
      return MPI_UNSIGNED_SHORT;
    case NC_INT:
      return MPI_INT;
    case NC_UINT:
      return MPI_UNSIGNED;
    case NC_FLOAT:
      return MPI_FLOAT;
    case NC_DOUBLE:
      return MPI_DOUBLE;
    case NC_INT64:
      return MPI_LONG_LONG_INT;
    case NC_UINT64:
      return MPI_UNSIGNED_LONG_LONG;
    default:
      throw Failure(NC_EBADTYPE, "the variable's type is not a classic one");
  }
}

}  // namespace gpuio::pnetcdf
