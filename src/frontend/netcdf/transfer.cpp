#include "frontend/netcdf/transfer.hpp"

#include <algorithm>
#include <cstring>

namespace gpuio::netcdf {
namespace {

using wrapper::Index;

constexpr int kBitGroom = 1;  // NC_QUANTIZE_BITGROOM

bool is_dense(const Slab& slab) {
  return std::all_of(slab.stride.begin(), slab.stride.end(), [](ptrdiff_t s) { return s == 1; });
}

// Whether netCDF's own loop serves the call, with a call for each row or element.
bool is_mapped(const Call& call, const Variable& variable, const Slab& slab) {
  return call.form == Form::varm && variable.format != NC_FORMATX_PNETCDF &&
         !variable.dimensions.empty() && (call.imap != nullptr || !is_dense(slab));
}

// Checked first, so that a wrong count moves nothing and is not taken for an overrun. In parallel,
// asking for the length of an unlimited dimension may be collective, and so that is left to netCDF.
Slab slab_of(const Call& call, const Variable& variable, bool parallel) {
  const int rank = static_cast<int>(variable.dimensions.size());
  if (rank > 0 && call.start == nullptr && call.form != Form::var)
    throw failure_of(NC_EINVALCOORDS);
  Slab slab(rank, call.start, call.count, call.stride);
  const bool to_the_end = call.count == nullptr && call.form != Form::var1;
  bool beyond = false;
  for (int d = 0; d < rank; ++d) {
    size_t length = PTRDIFF_MAX;
    const bool grows = variable.unlimited[d] && (call.direction == GPUIO_WRITE || parallel);
    // That loop lets only the first dimension grow, though it forgets the stride.
    const bool bounded = grows && d > 0 && is_mapped(call, variable, slab);
    if (to_the_end || !grows || bounded)
      check(GPUIO_REAL(nc_inq_dimlen)(call.ncid, variable.dimensions[d], &length));
    if (to_the_end) slab.count[d] = length;
    if (grows && !bounded) length = PTRDIFF_MAX;
    if (slab.stride[d] <= 0) throw failure_of(NC_ESTRIDE);
    if (slab.start[d] > length || (slab.start[d] == length && slab.count[d] > 0))
      throw failure_of(NC_EINVALCOORDS);
    beyond = beyond ||
             (slab.count[d] > 0 &&
              slab.count[d] - 1 > (length - 1 - slab.start[d]) / (bounded ? 1 : slab.stride[d]));
  }
  if (beyond) throw failure_of(NC_EEDGE);
  return slab;
}

}  // namespace

Transfer::Transfer(const Call& call, const Variable& variable, const ParallelFile* file,
                   bool collective)
    : call_(call),
      variable_(variable),
      file_(file),
      collective_(collective),
      slab_(slab_of(call, variable, file != nullptr)) {
  elements_.stored_width = bytes_of(call.ncid, variable.type);
  elements_.width = converts() ? bytes_of(call.ncid, call.type) : elements_.stored_width;
  // netCDF quantizes what it converts in a read, too.
  const bool floats =
      call.type == NC_DOUBLE && variable.type == NC_FLOAT && !(reads() && variable.quantizing != 0);
  if (floats) elements_.conversion = wrapper::Conversion::narrow_in_range;
  // A read may leave missing chunks alone, and padding, and values that are out of range.
  elements_.read_may_skip =
      reads() && !floats && (leaves_gaps() || variable.type > NC_STRING || converts());
}

// BitGroom rounds the odd elements of each of netCDF's calls up, and the even ones down.
bool Transfer::grooms() const {
  return variable_.quantizing == kBitGroom && (!reads() || converts());
}

// A netCDF-4 variable may be shorter than its unlimited dimensions. A read then packs what there
// is, and appends fill values. That is right only along the first dimension, without a stride.
// Otherwise the result depends on the shape of the call, and part of the buffer may be left alone.
bool Transfer::may_misplace_fill() const {
  if (!reads() || variable_.format != NC_FORMATX_NC_HDF5) return false;
  for (size_t d = 0; d < variable_.unlimited.size(); ++d) {
    if (variable_.unlimited[d] && (d > 0 || slab_.stride[d] > 1)) return true;
  }
  return false;
}

// Where it shows that netCDF's own loop makes many calls, so must we.
bool Transfer::goes_by_rows() const {
  return is_mapped(call_, variable_, slab_) && (grooms() || may_misplace_fill());
}

bool Transfer::must_be_whole() const {
  const std::vector<unsigned>& filters = variable_.filters;
  // Ranks that share a chunk would write it in different rounds. A lossy filter would change it
  // again, and HDF5 would use the old address of one that an independent read has cached.
  const bool refilters = !reads() && collective_ && !filters.empty() &&
                         (!std::all_of(filters.begin(), filters.end(), wrapper::is_lossless) ||
                          file_->was_read_alone(call_.ncid, call_.varid));
  // The ranks have not agreed on rounds, but each call may be a collective: PnetCDF's, or the
  // one in which netCDF finds the length of a dimension that a collective variable uses.
  const bool unagreed = variable_.format == NC_FORMATX_PNETCDF ||
                        (file_ != nullptr && !collective_ && reads() && variable_.has_unlimited() &&
                         file_->any_collective());
  return refilters || unagreed || may_misplace_fill() || (collective_ && goes_by_rows());
}

void Transfer::add_pieces(wrapper::Rounds& rounds) {
  const Index count = slab_.elements();
  if (count == 0) return;
  const Index width = elements_.width;
  if (call_.imap != nullptr) {
    memory_.emplace(call_.data, slab_.mapped(call_.imap, width));
  } else {
    memory_.emplace(call_.data, wrapper::times(static_cast<int64_t>(width), count));
  }
  const Index most = rounds.most(elements_, !variable_.chunk.empty());
  if (count <= most || must_be_whole())
    return rounds.add(0, *memory_, elements_, wrapper::Range{0, count});
  const auto axes = slab_.axes();
  parts_ = wrapper::cut(axes, {most, variable_.chunk, !variable_.filters.empty(), grooms()});
  // The far corner goes first. Each rank then extends a dimension, or is refused, just when its
  // whole call would be. At the close, only a rank that has extended it resizes its coordinate
  // variable, which is a collective.
  if (file_ != nullptr && variable_.has_unlimited())
    std::rotate(parts_.begin(), parts_.end() - 1, parts_.end());
  const auto steps = packed_steps(axes, width);
  for (const wrapper::Part& part : parts_)
    rounds.add(0, *memory_, elements_, boxes_of(part, steps, width));
}

int Transfer::move(SlabFunction real, const Slab& slab, std::byte* data) const {
  return real(call_.ncid, call_.varid, slab.start.data(), slab.count.data(),
              is_dense(slab) ? nullptr : slab.stride.data(), data);
}

int Transfer::move(const wrapper::Round::Piece& piece) const {
  const SlabFunction real = piece.converted ? floats(call_.direction) : call_.real;
  // netCDF would widen whatever its own buffer held there.
  if (reads() && piece.converted && leaves_gaps())
    std::memset(piece.data, 0, piece.count * sizeof(float));
  std::optional<Slab> part;
  const Slab& slab = parts_.empty() ? slab_ : part.emplace(slab_.part(parts_[piece.index]));
  if (!goes_by_rows()) return move(real, slab, piece.data);

  const size_t last = slab.count.size() - 1;
  wrapper::Part row{wrapper::Shape(last + 1), wrapper::Shape(last + 1, 1)};
  if (slab.stride[last] == 1 && (call_.imap == nullptr || call_.imap[last] == 1))
    row.shape[last] = slab.count[last];
  const Index width = piece.converted ? elements_.stored_width : elements_.width;
  int status = NC_NOERR;
  for (Index done = 0; done < piece.count && wrapper::moved(status); done += row.shape[last]) {
    Index rest = done;
    for (size_t d = last + 1; d-- > 0; rest /= slab.count[d]) row.begin[d] = rest % slab.count[d];
    Slab one = slab.part(row);
    one.stride.assign(last + 1, 1);
    status = wrapper::worse(status, move(real, one, piece.data + done * width));
  }
  return status;
}

// HDF5 leaves a collective read early if it selects something in a dataset that has no storage
// yet. So a rank that reads anything must do so in every round.
int Transfer::join() const {
  Slab slab = slab_;
  const bool one = reads() && memory_;
  slab.count.assign(slab.count.size(), one ? 1 : 0);
  slab.stride.assign(slab.stride.size(), 1);
  if (!one) slab.start.assign(slab.start.size(), 0);
  std::vector<std::byte> unused(elements_.width);
  const int status = move(call_.real, slab, unused.data());
  return wrapper::moved(status) ? NC_NOERR : status;
}

}  // namespace gpuio::netcdf
