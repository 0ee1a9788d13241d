// A blocking access to one slab, as several calls that each fit a window.
#pragma once

#include "pnetcdf/transfer.hpp"

namespace gpuio::pnetcdf {

class Rounds {
 public:
  Rounds(const Call& call, int varid, const Selection& selection, const Transfer& transfer);

  MPI_Offset size() const { return size_; }
  // Makes exactly `agreed` calls if the call is collective, whatever fails.
  int run(MPI_Offset agreed);

 private:
  // Sets piece_, and returns its size in elements.
  MPI_Offset cut(MPI_Offset round);

  const Call& call_;
  int varid_;
  const Slab& slab_;
  const Transfer& transfer_;
  Slab piece_;
  size_t axis_ = 0;       // Pieces are whole in the later dimensions, and 1 thick in the earlier.
  MPI_Offset inner_ = 1;  // Elements in one index of the axis.
  MPI_Offset step_ = 1;   // Indices of the axis in one piece.
  MPI_Offset pieces_on_axis_ = 1;
  MPI_Offset size_ = 1;
};

// Joins `rounds` collective calls with no data.
int join_empty(const Call& call, int varid, MPI_Offset rounds);

}  // namespace gpuio::pnetcdf
