#include "frontend/pnetcdf/posted.hpp"

#include <cstdlib>
#include <cstring>

#include "frontend/common/rounds.hpp"

namespace gpuio::pnetcdf {
namespace {

// Zeroed, since what lies past the end of the file is not read.
std::byte* allocate(MPI_Offset elements, size_t width) {
  void* memory = std::calloc(elements, width);
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<std::byte*>(memory);
}

}  // namespace

Staged::Staged(const wrapper::LibraryFile& site, const Call& call, Transfer transfer)
    : site_(&site),
      transfer_(std::move(transfer)),
      reads_(call.reads()),
      host_(nullptr, std::free) {
  const Selection& selection = transfer_.selection;
  const bool floats = !reads_ && transfer_.narrows() && fetch_as_floats();
  if (!floats) host_.reset(allocate(selection.elements, transfer_.width));
  if (reads_ ? transfer_.read_may_skip() : !floats) fetch();

  const auto post = [&](auto get, auto put, auto buffered, auto... where) {
    const auto with = [&](auto real) {
      return real(call.ncid, transfer_.varid, where..., host_.get(), selection.elements,
                  floats ? MPI_FLOAT : transfer_.element, call.request);
    };
    return reads_ ? with(get) : with(call.verb == Verb::iput ? put : buffered);
  };
  const Region& region = transfer_.region;
  const auto& slab = selection.slab;
  status_ = slab ? post(GPUIO_REAL(ncmpi_iget_vars), GPUIO_REAL(ncmpi_iput_vars),
                        GPUIO_REAL(ncmpi_bput_vars), slab->start.data(), slab->count.data(),
                        slab->stride.data())
                 : post(GPUIO_REAL(ncmpi_iget_varn), GPUIO_REAL(ncmpi_iput_varn),
                        GPUIO_REAL(ncmpi_bput_varn), region.num, region.starts, region.counts);
}

void Staged::fetch() {
  in_windows(*site_, GPUIO_WRITE, *transfer_.memory, transfer_.selection.elements * transfer_.width,
             NC_EWRITE, [&](wrapper::Range range, std::byte* window) {
               std::memcpy(host_.get() + range.begin, window, range.size);
             });
}

// PnetCDF swaps floats where they are, so these are the only copy that waits.
bool Staged::fetch_as_floats() {
  const MPI_Offset elements = transfer_.selection.elements;
  host_.reset(allocate(elements, sizeof(float)));
  bool in_range = true;
  in_windows(*site_, GPUIO_WRITE, *transfer_.memory, elements * sizeof(double), NC_EWRITE,
             [&](wrapper::Range range, std::byte* window) {
               in_range =
                   in_range && wrapper::narrow_if_in_range(window, host_.get() + range.begin / 2,
                                                           range.size / sizeof(double));
             });
  return in_range;
}

void Staged::deliver() {
  in_windows(*site_, GPUIO_READ, *transfer_.memory, transfer_.selection.elements * transfer_.width,
             NC_EREAD, [&](wrapper::Range range, std::byte* window) {
               std::memcpy(window, host_.get() + range.begin, range.size);
             });
}

}  // namespace gpuio::pnetcdf
