#include "layout/contents.hpp"

#include "support/failure.hpp"

namespace gpuio {
namespace {

struct Envelope {
  explicit Envelope(MPI_Datatype type) {
#if MPI_VERSION >= 4
    code = PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
#else
    code = PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
  }

  using Length = std::conditional_t<MPI_VERSION >= 4, MPI_Count, int>;
  Length integers = 0;
  Length addresses = 0;
  Length counts = 0;
  Length types = 0;
  int combiner = MPI_COMBINER_NAMED;
  int code;
};

// How many of the integers come before the large counts in the constructor's arguments.
std::size_t integers_before_counts(int combiner) {
  if (combiner == MPI_COMBINER_SUBARRAY) return 1;
  return combiner == MPI_COMBINER_DARRAY ? 3 : 0;
}

}  // namespace

bool is_predefined(MPI_Datatype type) {
  const int combiner = Envelope(type).combiner;
  return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
         combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

OwnedType::~OwnedType() {
  if (type_ != MPI_DATATYPE_NULL && !is_predefined(type_)) PMPI_Type_free(&type_);
}

Contents::Contents(MPI_Datatype type) {
  const Envelope size(type);
  check_mpi(size.code);
  combiner = size.combiner;
  large_counts = size.counts > 0;
  if (combiner == MPI_COMBINER_NAMED) return;

  std::vector<int> integers(size.integers);
  std::vector<MPI_Aint> addresses(size.addresses);
  std::vector<MPI_Count> counts(size.counts);
  std::vector<MPI_Datatype> handles(size.types);
  types.reserve(handles.size());
#if MPI_VERSION >= 4
  check_mpi(PMPI_Type_get_contents_c(type, size.integers, size.addresses, size.counts, size.types,
                                     integers.data(), addresses.data(), counts.data(),
                                     handles.data()));
#else
  check_mpi(PMPI_Type_get_contents(type, size.integers, size.addresses, size.types, integers.data(),
                                   addresses.data(), handles.data()));
#endif
  for (MPI_Datatype handle : handles) types.emplace_back(handle);

  arguments.reserve(integers.size() + addresses.size() + counts.size());
  arguments.assign(integers.begin(), integers.end());
  arguments.insert(arguments.end(), addresses.begin(), addresses.end());
  arguments.insert(
      arguments.begin() + static_cast<std::ptrdiff_t>(integers_before_counts(combiner)),
      counts.begin(), counts.end());
}

}  // namespace gpuio
