#include "layout/predefined.hpp"

#include <algorithm>
#include <cfloat>
#include <optional>

#include "support/failure.hpp"

namespace gpuio {
namespace {

bool among(MPI_Datatype type, std::initializer_list<MPI_Datatype> list) {
  return std::find(list.begin(), list.end(), type) != list.end();
}

// The two members of a type for MPI_MINLOC.
std::optional<std::pair<MPI_Datatype, MPI_Datatype>> members_of(MPI_Datatype type) {
  if (type == MPI_FLOAT_INT) return {{MPI_FLOAT, MPI_INT}};
  if (type == MPI_DOUBLE_INT) return {{MPI_DOUBLE, MPI_INT}};
  if (type == MPI_LONG_INT) return {{MPI_LONG, MPI_INT}};
  if (type == MPI_SHORT_INT) return {{MPI_SHORT, MPI_INT}};
  if (type == MPI_LONG_DOUBLE_INT) return {{MPI_LONG_DOUBLE, MPI_INT}};
  return std::nullopt;
}

bool has_two_halves(MPI_Datatype type, const Contents& contents) {
  return contents.combiner == MPI_COMBINER_F90_COMPLEX || among(type, {
           MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX,
               MPI_CXX_FLOAT_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX,
               MPI_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX8, MPI_COMPLEX16,
#if defined(MPI_COMPLEX32)
               MPI_COMPLEX32,
#endif
               MPI_2INT, MPI_2INTEGER, MPI_2REAL, MPI_2DOUBLE_PRECISION
         });
}

// Whether it is made of floating-point numbers, of whatever size.
bool is_real(MPI_Datatype type, const Contents& contents) {
  if (has_two_halves(type, contents)) return !among(type, {MPI_2INT, MPI_2INTEGER});
  return contents.combiner == MPI_COMBINER_F90_REAL ||
         among(type, {MPI_DOUBLE, MPI_LONG_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL, MPI_REAL8});
}

Scalar scalar_of(MPI_Datatype type, const Contents& contents, Bytes size,
                 Representation representation) {
  using Kind = Scalar::Kind;
  if (is_float32(representation)) {
    const auto order =
        representation == Representation::float32 ? ByteOrder::native : ByteOrder::big_endian;
    if (size == sizeof(double) && is_real(type, contents))
      return {Kind::double_as_float, size, sizeof(float), order};
    return {Kind::same_size, size, size, order};
  }
  if (type == MPI_LONG) return {Kind::narrower_signed, size, 4};
  if (type == MPI_UNSIGNED_LONG) return {Kind::narrower_unsigned, size, 4};
  if (type == MPI_WCHAR) return {Kind::narrower_unsigned, size, 2};
  const bool f90_extended = (contents.combiner == MPI_COMBINER_F90_REAL ||
                             contents.combiner == MPI_COMBINER_F90_COMPLEX) &&
                            contents.arguments[0] <= LDBL_DIG;
  const bool extended = f90_extended || among(type, {MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX,
                                                     MPI_CXX_LONG_DOUBLE_COMPLEX});
  return {extended && size == 16 ? Kind::long_double : Kind::same_size, size, size};
}

}  // namespace

Datatype decode_predefined(MPI_Datatype type, const Contents& contents,
                           Representation representation) {
  MPI_Count size = 0;
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  check_mpi(PMPI_Type_size_x(type, &size));
  check_mpi(PMPI_Type_get_extent_x(type, &lower, &extent));
  if (size == 0) return {};  // MPI_LB and MPI_UB.
  Datatype result{Layout::run(size), {0, extent}, {}};

  if (const auto members = members_of(type)) {
    const Datatype first = decode_predefined(members->first, contents, representation);
    const Datatype second = decode_predefined(members->second, contents, representation);
    ListBuilder list(Layout::Parts::one_object);
    list.add(first.layout);
    list.add(second.layout.shifted(round_up(first.layout.size(), alignof(int))));
    result.layout = list.finish();
    result.signature = Signature::sequence({first.signature, second.signature});
  } else {
    const Bytes scalars = has_two_halves(type, contents) ? 2 : 1;
    result.signature =
        Signature(scalar_of(type, contents, size / scalars, representation)).repeated(scalars);
  }

  const Bytes stored = result.signature.size().stored;
  if (representation != Representation::native && stored != size) {
    result.layout = Layout::run(stored);
    result.extent = {0, stored};
  }
  return result;
}

}  // namespace gpuio
