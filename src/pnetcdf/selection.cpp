#include "pnetcdf/selection.hpp"

#include <algorithm>

#include "pnetcdf/element.hpp"
#include "pnetcdf/library.hpp"
#include "pnetcdf/status.hpp"

namespace gpuio::pnetcdf {
namespace {

// A request with an empty buffer has its coordinates checked, in any mode, and is then dropped.
// A release that does not drop it goes on to find the sizes unequal.
bool accepted(const Call& call, int varid, const Selection& selection, const Slab& slab) {
  int request = NC_REQ_NULL;
  const auto probe = [&](auto post) {
    return post(call.ncid, varid, slab.start.data(), slab.count.data(), slab.stride.data(), nullptr,
                0, native_type(selection.type), &request);
  };
  const int status =
      call.reads() ? probe(GPUIO_REAL(ncmpi_iget_vars)) : probe(GPUIO_REAL(ncmpi_iput_vars));
  if (request != NC_REQ_NULL) GPUIO_REAL(ncmpi_cancel)(call.ncid, 1, &request, nullptr);
  return status == NC_NOERR || status == NC_EIOMISMATCH;
}

Slab slab_of(int dimensions, const MPI_Offset* start, const MPI_Offset* count,
             const MPI_Offset* stride) {
  const auto copy = [&](const MPI_Offset* given, MPI_Offset otherwise) {
    std::vector<MPI_Offset> values(std::max(dimensions, 1), otherwise);
    if (given != nullptr) std::copy_n(given, dimensions, values.begin());
    return values;
  };
  return {copy(start, 0), copy(count, 1), copy(stride, 1)};
}

Slab whole_variable(int ncid, int varid, int dimensions) {
  Slab slab = slab_of(dimensions, nullptr, nullptr, nullptr);
  std::vector<int> ids(slab.count.size());
  int status = GPUIO_REAL(ncmpi_inq_vardimid)(ncid, varid, ids.data());
  for (int i = 0; i < dimensions && status == NC_NOERR; ++i)
    status = GPUIO_REAL(ncmpi_inq_dimlen)(ncid, ids[i], &slab.count[i]);
  if (status != NC_NOERR) throw Failure(status, "cannot find the variable's shape");
  return slab;
}

}  // namespace

MPI_Offset product(MPI_Offset a, MPI_Offset b) {
  MPI_Offset result = 0;
  if (__builtin_mul_overflow(a, b, &result))
    throw Failure(NC_EINTOVERFLOW, "the request's size overflows");
  return result;
}

MPI_Offset Slab::elements() const {
  MPI_Offset total = 1;
  for (const MPI_Offset length : count) total = product(total, length);
  return total;
}

int dimensions_of(int ncid, int varid) {
  int dimensions = 0;
  return GPUIO_REAL(ncmpi_inq_varndims)(ncid, varid, &dimensions) == NC_NOERR ? dimensions : -1;
}

std::optional<Selection> select(const Call& call, const Access& access) {
  const Region& region = access.region;
  const int dimensions = dimensions_of(call.ncid, access.varid);
  Selection selection{NC_NAT, dimensions == 0, 0, {}};
  if (dimensions < 0 ||
      GPUIO_REAL(ncmpi_inq_vartype)(call.ncid, access.varid, &selection.type) != NC_NOERR ||
      (access.data.typed && (access.data.type == MPI_CHAR) != (selection.type == NC_CHAR))) {
    return std::nullopt;
  }

  if (region.form == Form::vard) {
    if (region.filetype != MPI_DATATYPE_NULL)
      selection.elements = size_of(region.filetype) / size_of(native_type(selection.type));
  } else if (region.form == Form::varn && selection.scalar) {
    if (region.num != 1) return std::nullopt;
    selection.elements = 1;
  } else if (region.form == Form::varn) {
    for (int i = 0; i < region.num; ++i) {
      if (region.starts == nullptr || region.starts[i] == nullptr) return std::nullopt;
      const Slab slab = slab_of(dimensions, region.starts[i],
                                region.counts != nullptr ? region.counts[i] : nullptr, nullptr);
      if (!accepted(call, access.varid, selection, slab)) return std::nullopt;
      if (__builtin_add_overflow(selection.elements, slab.elements(), &selection.elements))
        throw Failure(NC_EINTOVERFLOW, "the request's size overflows");
    }
  } else if (region.form == Form::var) {
    selection.slab = whole_variable(call.ncid, access.varid, dimensions);
    selection.elements = selection.slab.elements();
  } else {
    const bool complete =
        region.start != nullptr && (region.form == Form::var1 || region.count != nullptr);
    if (!complete && !selection.scalar) return std::nullopt;
    selection.slab = slab_of(dimensions, region.start, region.count, region.stride);
    if (!accepted(call, access.varid, selection, selection.slab)) return std::nullopt;
    selection.elements = selection.slab.elements();
  }
  return selection;
}

}  // namespace gpuio::pnetcdf
