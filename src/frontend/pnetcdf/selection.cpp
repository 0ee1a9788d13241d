#include "frontend/pnetcdf/selection.hpp"

#include "frontend/pnetcdf/element.hpp"

namespace gpuio::pnetcdf {
namespace {

// A request with an empty buffer has its coordinates checked, in any mode, and is then dropped.
// A release that does not drop it goes on to find the sizes unequal.
template <class Post, class... Where>
bool accepted(Post post, int ncid, int varid, nc_type type, Where... where) {
  int request = NC_REQ_NULL;
  const int status = post(ncid, varid, where..., nullptr, 0, native_type(type), &request);
  if (request != NC_REQ_NULL) GPUIO_REAL(ncmpi_cancel)(ncid, 1, &request, nullptr);
  if (status == NC_ENOTSUPPORT)
    throw Failure(status, "device memory does not work with this file's driver");
  return status == NC_NOERR || status == NC_EIOMISMATCH;
}

Slab whole_variable(int ncid, int varid, int dimensions) {
  Slab slab(dimensions, nullptr, nullptr, nullptr);
  std::vector<int> ids(slab.count.size());
  int status = GPUIO_REAL(ncmpi_inq_vardimid)(ncid, varid, ids.data());
  for (int i = 0; i < dimensions && status == NC_NOERR; ++i)
    status = GPUIO_REAL(ncmpi_inq_dimlen)(ncid, ids[i], &slab.count[i]);
  if (status != NC_NOERR) throw Failure(status, "cannot find the variable's shape");
  return slab;
}

[[noreturn]] void throw_overflow() {
  throw Failure(NC_EINTOVERFLOW, "the request's size overflows");
}

}  // namespace

MPI_Offset elements_in(const MPI_Offset* count, int dimensions) {
  MPI_Offset total = 1;
  for (int d = 0; count != nullptr && d < dimensions; ++d) {
    if (__builtin_mul_overflow(total, count[d], &total)) throw_overflow();
  }
  return total;
}

int dimensions_of(int ncid, int varid) {
  int dimensions = 0;
  return GPUIO_REAL(ncmpi_inq_varndims)(ncid, varid, &dimensions) == NC_NOERR ? dimensions : -1;
}

std::optional<Selection> select(const Call& call, const Access& access) {
  const Region& region = access.region;
  const int dimensions = dimensions_of(call.ncid, access.varid);
  Selection selection{NC_NAT, dimensions, 0, {}};
  if (dimensions < 0 ||
      GPUIO_REAL(ncmpi_inq_vartype)(call.ncid, access.varid, &selection.type) != NC_NOERR ||
      (access.data.typed && (access.data.type == MPI_CHAR) != (selection.type == NC_CHAR))) {
    return std::nullopt;
  }
  const auto accepts = [&](auto get, auto put, auto... where) {
    return call.reads() ? accepted(get, call.ncid, access.varid, selection.type, where...)
                        : accepted(put, call.ncid, access.varid, selection.type, where...);
  };

  if (region.form == Form::vard) {
    if (region.filetype != MPI_DATATYPE_NULL)
      selection.elements = size_of(region.filetype) / size_of(native_type(selection.type));
    return selection;
  }
  if (region.form == Form::varn) {
    if (dimensions == 0 ? region.num != 1
                        : !accepts(GPUIO_REAL(ncmpi_iget_varn), GPUIO_REAL(ncmpi_iput_varn),
                                   region.num, region.starts, region.counts)) {
      return std::nullopt;
    }
    for (int i = 0; i < region.num; ++i) {
      const MPI_Offset more = dimensions == 0 ? 1 : elements_in(count_of(region, i), dimensions);
      if (__builtin_add_overflow(selection.elements, more, &selection.elements)) throw_overflow();
    }
    return selection;
  }
  if (region.form == Form::var) {
    selection.slab = whole_variable(call.ncid, access.varid, dimensions);
  } else {
    const bool complete =
        region.start != nullptr && (region.form == Form::var1 || region.count != nullptr);
    const Slab& slab =
        selection.slab.emplace(dimensions, region.start, region.count, region.stride);
    if ((!complete && dimensions > 0) ||
        !accepts(GPUIO_REAL(ncmpi_iget_vars), GPUIO_REAL(ncmpi_iput_vars), slab.start.data(),
                 slab.count.data(), slab.stride.data())) {
      return std::nullopt;
    }
  }
  selection.elements = elements_in(selection.slab->count.data(), dimensions);
  return selection;
}

}  // namespace gpuio::pnetcdf
