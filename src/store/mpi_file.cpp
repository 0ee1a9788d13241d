#include "store/mpi_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "support/failure.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

// `size` bytes as one element. The large-count calls of MPICH 4.0 abort above INT_MAX.
OwnedType large_bytes(Bytes size) {
  MPI_Datatype handle = MPI_DATATYPE_NULL;
  check_mpi(PMPI_Type_contiguous(static_cast<int>(kGiB), MPI_BYTE, &handle));
  const OwnedType gibibyte(handle);
  const std::array<int, 2> lengths{narrow<int>(size / kGiB), static_cast<int>(size % kGiB)};
  const std::array<MPI_Aint, 2> displacements{0, round_down(size, kGiB)};
  const std::array<MPI_Datatype, 2> types{gibibyte.get(), MPI_BYTE};
  check_mpi(PMPI_Type_create_struct(lengths[1] == 0 ? 1 : 2, lengths.data(), displacements.data(),
                                    types.data(), &handle));
  OwnedType all(handle);
  check_mpi(PMPI_Type_commit(&handle));
  return all;
}

}  // namespace

void MpiFile::check(int code) const {
  if (code != MPI_SUCCESS) throw MpiError(code, ops_.reports_errors != 0);
}

MpiFile::ViewTypes MpiFile::view() const {
  gpuio_view view{};
  check(ops_.get_view(handle_, &view));
  return {view.displacement, OwnedType(view.etype), OwnedType(view.filetype),
          view.representation == GPUIO_EXTERNAL32};
}

MPI_Info MpiFile::info() const {
  MPI_Info info = MPI_INFO_NULL;
  check(ops_.get_info(handle_, &info));
  return info;
}

Bytes MpiFile::get(gpuio_quantity quantity) const {
  MPI_Offset value = 0;
  check(ops_.get(handle_, quantity, &value));
  return value;
}

Bytes MpiFile::byte_offset(Bytes offset) const {
  MPI_Offset byte = 0;
  check(ops_.get_byte_offset(handle_, offset, &byte));
  return byte;
}

Bytes MpiFile::claim_shared(Bytes etypes) const {
  MPI_Offset offset = 0;
  check(ops_.claim_shared(handle_, etypes, &offset));
  return offset;
}

Bytes MpiFile::transfer(gpuio_access how, std::byte* data, Bytes size, bool whole) const {
  const Timed timed(Phase::file);
  if (how.direction == GPUIO_WRITE) note_write();
  const bool large = size > INT_MAX;
  const OwnedType type = large ? large_bytes(size) : OwnedType();
  // Under external32, ROMIO crashes on a null buffer even if it is empty.
  static std::byte nothing;
  how.buffer = data == nullptr ? &nothing : data;
  how.count = large ? 1 : size;
  how.type = large ? type.get() : MPI_BYTE;
  MPI_Status status{};
  errno = 0;
  if (const int code = ops_.transfer(handle_, &how, &status); code != MPI_SUCCESS) {
    // Open MPI's code names no cause. These values cannot be left over from its polling.
    const int number = errno;
    const bool of_storage =
        number == ENOSPC || number == EDQUOT || number == EFBIG || number == EIO;
    throw MpiError(code, ops_.reports_errors != 0, of_storage ? number : 0);
  }
  const int number = errno;
  MPI_Count moved = 0;
  if (size > 0) check_mpi(PMPI_Get_elements_x(&status, MPI_BYTE, &moved));
  if (moved >= size || (how.direction == GPUIO_READ && !whole))
    return std::clamp<Bytes>(moved, 0, size);
  // Only now that the call is known to have failed can errno be taken for its cause.
  const std::string what = std::string("the MPI has ") +
                           (how.direction == GPUIO_READ ? "read" : "written") + " only " +
                           std::to_string(moved) + " of " + std::to_string(size) + " bytes";
  if (number == EIO || number == EINTR) throw system_error(what, number);
  throw Error(Cause::io, what);
}

gpuio_access access_for(Direction direction, gpuio_position position, bool collective,
                        Bytes offset) {
  return {direction == Direction::write ? GPUIO_WRITE : GPUIO_READ,
          position,
          collective ? 1 : 0,
          GPUIO_BLOCKING,
          offset,
          nullptr,
          0,
          MPI_BYTE};
}

}  // namespace gpuio
