#pragma once

#include "frontend/common/classic.hpp"
#include "frontend/common/rounds.hpp"
#include "frontend/netcdf/call.hpp"
#include "frontend/netcdf/files.hpp"
#include "frontend/netcdf/variable.hpp"

namespace gpuio::netcdf {

using Slab = wrapper::Slab<size_t, ptrdiff_t>;

// One rank's share of a call, in windows. The arguments outlive it.
class Transfer {
 public:
  // Moves no data. Throws if the call cannot work.
  Transfer(const Call& call, const Variable& variable, const ParallelFile* file, bool collective);

  void add_pieces(wrapper::Rounds& rounds);

  // These return netCDF's status. `join` is for a round in which this rank has no piece.
  int move(const wrapper::Round::Piece& piece) const;
  int join() const;

 private:
  bool reads() const { return call_.direction == GPUIO_READ; }
  bool converts() const { return call_.type != NC_NAT && call_.type != variable_.type; }
  bool grooms() const;
  bool may_misplace_fill() const;
  bool leaves_gaps() const { return !variable_.filled || may_misplace_fill(); }
  bool goes_by_rows() const;
  bool must_be_whole() const;
  int move(SlabFunction real, const Slab& slab, std::byte* data) const;

  const Call& call_;
  const Variable& variable_;
  const ParallelFile* file_;
  bool collective_;
  Slab slab_;
  wrapper::Elements elements_;
  std::vector<wrapper::Part> parts_;  // None if the slab is one piece.
  std::optional<wrapper::Memory> memory_;
};

}  // namespace gpuio::netcdf
