#include "pnetcdf/rounds.hpp"

#include <algorithm>
#include <cstring>

#include "pnetcdf/element.hpp"
#include "pnetcdf/library.hpp"
#include "pnetcdf/status.hpp"

namespace gpuio::pnetcdf {
namespace {

int call_vars(const Call& call, int varid, const MPI_Offset* start, const MPI_Offset* count,
              const MPI_Offset* stride, void* host, MPI_Offset elements, MPI_Datatype type) {
  const auto with = [&](auto real) {
    return real(call.ncid, varid, start, count, stride, host, elements, type);
  };
  if (call.reads())
    return with(call.collective ? GPUIO_REAL(ncmpi_get_vars_all) : GPUIO_REAL(ncmpi_get_vars));
  return with(call.collective ? GPUIO_REAL(ncmpi_put_vars_all) : GPUIO_REAL(ncmpi_put_vars));
}

}  // namespace

Rounds::Rounds(const Call& call, int varid, const Selection& selection, const Transfer& transfer)
    : call_(call), varid_(varid), slab_(selection.slab), transfer_(transfer), piece_(slab_) {
  // PnetCDF converts into a buffer of its own, which must stay small too.
  const MPI_Offset limit =
      kWindowBytes / std::max(size_of(transfer.element), size_of(native_type(selection.type)));
  axis_ = slab_.count.size() - 1;
  while (axis_ > 0 && slab_.count[axis_] <= limit / inner_) inner_ *= slab_.count[axis_--];
  step_ = std::min(slab_.count[axis_], limit / inner_);
  size_ = pieces_on_axis_ = (slab_.count[axis_] - 1) / step_ + 1;
  for (size_t i = 0; i < axis_; ++i) size_ *= slab_.count[i];
}

MPI_Offset Rounds::cut(MPI_Offset round) {
  const auto place = [&](size_t i, MPI_Offset first, MPI_Offset count) {
    piece_.start[i] = slab_.start[i] + first * slab_.stride[i];
    piece_.count[i] = count;
  };
  const MPI_Offset first = round % pieces_on_axis_ * step_;
  place(axis_, first, std::min(step_, slab_.count[axis_] - first));
  round /= pieces_on_axis_;
  for (size_t i = axis_; i-- > 0; round /= slab_.count[i]) place(i, round % slab_.count[i], 1);
  return piece_.count[axis_] * inner_;
}

int Rounds::run(MPI_Offset agreed) {
  const Memory& memory = transfer_.memory;
  const MPI_Offset width = size_of(transfer_.element);
  MPI_Offset made = 0;
  int status = NC_NOERR;
  const int staging = attempt([&] {
    const Window window = memory.window(step_ * inner_ * width);
    for (MPI_Offset from = 0; made < size_ && moved(status);) {
      const MPI_Offset elements = cut(made);
      const MPI_Offset bytes = elements * width;
      if (call_.reads()) {
        // What lies past the end of the file is not read, and must not be an earlier call's data.
        std::memset(window.data(), 0, bytes);
      } else {
        memory.copy(GPUIO_WRITE, from, bytes, window);
      }
      status = worse(status,
                     call_vars(call_, varid_, piece_.start.data(), piece_.count.data(),
                               piece_.stride.data(), window.data(), elements, transfer_.element));
      ++made;
      if (call_.reads() && moved(status)) memory.copy(GPUIO_READ, from, bytes, window);
      from += bytes;
    }
  });
  status = worse(status, staging);
  return call_.collective ? worse(status, join_empty(call_, varid_, agreed - made)) : status;
}

int join_empty(const Call& call, int varid, MPI_Offset rounds) {
  if (rounds <= 0) return NC_NOERR;
  // The variable stays the caller's: calls on a record variable also agree on its length.
  nc_type type = NC_INT;
  GPUIO_REAL(ncmpi_inq_vartype)(call.ncid, varid, &type);
  const std::vector<MPI_Offset> zeros(std::max(dimensions_of(call.ncid, varid), 1));
  int status = NC_NOERR;
  for (; rounds > 0; --rounds) {
    const int joined = call_vars(call, varid, zeros.data(), zeros.data(), nullptr, nullptr, 0,
                                 type == NC_CHAR ? MPI_CHAR : MPI_INT);
    // PnetCDF joins but complains if the variable is a scalar, or has no record yet.
    if (joined != NC_EIOMISMATCH && joined != NC_EINVALCOORDS) status = worse(status, joined);
  }
  return status;
}

}  // namespace gpuio::pnetcdf
