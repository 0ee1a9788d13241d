// Chooses a data call's route: passed on, or in rounds.
#include <algorithm>

#include "frontend/common/classic.hpp"
#include "frontend/common/rounds.hpp"
#include "frontend/netcdf/call.hpp"
#include "frontend/netcdf/files.hpp"
#include "frontend/netcdf/variable.hpp"

namespace gpuio::netcdf {
namespace {

using Slab = wrapper::Slab<size_t, ptrdiff_t>;

constexpr int kBitGroom = 1;  // NC_QUANTIZE_BITGROOM, which rounds odd elements the other way.

// Whether netCDF is sure to hand the buffer on untouched, to a library that takes device memory.
bool passes_down(const Call& call, const Variable& variable, const ParallelFile* file) {
  static const bool pnetcdf =
      wrapper::is_wrapped_under(kLandmark, "ncmpi_inq_libvers", "ncmpi_open");
  static const bool hdf5 = wrapper::is_wrapped_under(kLandmark, "H5get_libversion", "H5Dwrite");
  if (variable.format == NC_FORMATX_PNETCDF) return pnetcdf;
  // It fills in the records that have never been written on the CPU.
  return hdf5 && file != nullptr && call.form != Form::varm && variable.quantizing == 0 &&
         variable.type < NC_STRING && (call.type == NC_NAT || call.type == variable.type) &&
         (call.direction == GPUIO_WRITE || !variable.has_unlimited());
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
    if (to_the_end || !grows)
      check(GPUIO_REAL(nc_inq_dimlen)(call.ncid, variable.dimensions[d], &length));
    if (to_the_end) slab.count[d] = length;
    if (grows) length = PTRDIFF_MAX;
    if (slab.stride[d] <= 0) throw failure_of(NC_ESTRIDE);
    if (slab.start[d] > length || (slab.start[d] == length && slab.count[d] > 0))
      throw failure_of(NC_EINVALCOORDS);
    beyond = beyond || (slab.count[d] > 0 &&
                        slab.count[d] - 1 > (length - 1 - slab.start[d]) / slab.stride[d]);
  }
  if (beyond) throw failure_of(NC_EEDGE);
  return slab;
}

// One rank's share of a call, in windows.
class Transfer {
 public:
  Transfer(const Call& call, const ParallelFile* file, bool collective)
      : call_(call),
        variable_(call.ncid, call.varid),
        slab_(slab_of(call, variable_, file != nullptr)),
        width_(bytes_of(call.ncid, call.type != NC_NAT ? call.type : variable_.type)),
        collective_(collective),
        file_(file) {}

  void add_pieces(wrapper::Rounds& rounds, const wrapper::LibraryFile& site) {
    const size_t room = site.window_size(!collective_              ? GPUIO_ROUND_ALONE
                                         : variable_.chunk.empty() ? GPUIO_ROUND_OF_ALL
                                                                   : GPUIO_ROUND_OF_CHUNKS);
    parts_ = wrapper::cut(slab_.axes(), cutting(room));
    if (parts_.empty()) return;
    memory_.emplace(call_.data,
                    call_.imap != nullptr
                        ? slab_.mapped(call_.imap, width_)
                        : std::vector{wrapper::run(0, wrapper::times(static_cast<int64_t>(width_),
                                                                     slab_.whole().elements()))});
    // A read may leave missing chunks alone, and padding, and values that are out of range.
    const bool fits = call_.type == NC_NAT || call_.type == variable_.type ||
                      (call_.type == NC_DOUBLE && variable_.type == NC_FLOAT);
    if (call_.direction == GPUIO_READ && (!variable_.filled || variable_.type > NC_STRING || !fits))
      rounds.preload();
    const auto steps = packed_steps(slab_.axes(), width_);
    for (const wrapper::Part& part : parts_)
      rounds.add(0, *memory_, boxes_of(part, steps, width_), room);
  }

  int call(const wrapper::Round& round) const {
    if (round.count == 0) {
      const std::vector<size_t> zeros(slab_.count.size());
      std::vector<std::byte> unused(width_);
      return call_.real(call_.ncid, call_.varid, zeros.data(), zeros.data(), nullptr,
                        unused.data());
    }
    const wrapper::Part& part = parts_[round.pieces->index];
    const Slab slab = slab_.part(part);
    const bool dense = std::all_of(slab.stride.begin(), slab.stride.end(),
                                   [](ptrdiff_t stride) { return stride == 1; });
    const bool floats = call_.direction == GPUIO_WRITE && call_.type == NC_DOUBLE &&
                        variable_.type == NC_FLOAT &&
                        wrapper::narrow_if_in_range(round.window, round.window, part.elements());
    return (floats ? put_floats : call_.real)(call_.ncid, call_.varid, slab.start.data(),
                                              slab.count.data(),
                                              dense ? nullptr : slab.stride.data(), round.window);
  }

 private:
  wrapper::Cutting cutting(size_t room) const {
    const bool writes = call_.direction == GPUIO_WRITE;
    const std::vector<unsigned>& filters = variable_.filters;
    // netCDF converts into a buffer of its own, which must stay small too.
    const size_t widest = std::max(width_, bytes_of(call_.ncid, variable_.type));
    wrapper::Cutting cutting{std::max<size_t>(1, room / widest), variable_.chunk, !filters.empty(),
                             writes && variable_.quantizing == kBitGroom};
    // Ranks that share a chunk would filter it in different rounds.
    const bool refilters =
        writes && collective_ && !std::all_of(filters.begin(), filters.end(), wrapper::is_lossless);
    // The ranks have not agreed on rounds, but each call may be a collective: PnetCDF's, or the
    // one in which netCDF finds the length of a dimension that a collective variable uses.
    const bool unagreed = variable_.format == NC_FORMATX_PNETCDF ||
                          (file_ != nullptr && !collective_ && !writes &&
                           variable_.has_unlimited() && file_->any_collective());
    if (refilters || unagreed) cutting.most = wrapper::kUncut;
    return cutting;
  }

  const Call& call_;
  Variable variable_;
  Slab slab_;
  size_t width_;
  bool collective_;
  const ParallelFile* file_;
  std::vector<wrapper::Part> parts_;
  std::optional<wrapper::Memory> memory_;
};

// Ranks with host memory are staged too: netCDF makes many collective calls of one varm call.
int run_rounds(const Call& call, const ParallelFile* file, bool collective) {
  const wrapper::LibraryFile alone;
  const wrapper::LibraryFile& site = file != nullptr ? file->site : alone;
  wrapper::Rounds rounds(site, call.direction, collective, NC_EIO);
  std::optional<Transfer> transfer;
  int status = NC_NOERR;
  rounds.run([&] { transfer.emplace(call, file, collective).add_pieces(rounds, site); },
             [&](const wrapper::Round& round) -> std::optional<Failure> {
               status = wrapper::worse(status, transfer->call(round));
               return wrapper::moved(status) ? std::nullopt : std::optional(failure_of(status));
             });
  return status;
}

}  // namespace

int serve(const Call& call, FunctionRef<int()> as_given) {
  return wrapper::status_of(kLibrary, [&] {
    const ParallelFile* file = ParallelFile::find(call.ncid);
    const bool collective = file != nullptr && file->is_collective(call.ncid, call.varid);
    bool stages = wrapper::on_device(call.data);
    std::optional<Failure> again;  // Planning meets the same failure, and tells every rank.
    if (stages)
      attempt(again, [&] { stages = !passes_down(call, Variable(call.ncid, call.varid), file); });
    if (collective) stages = file->site.agree(stages ? 1 : 0) != 0;
    return stages ? run_rounds(call, file, collective) : as_given();
  });
}

}  // namespace gpuio::netcdf
