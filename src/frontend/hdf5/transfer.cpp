#include "frontend/hdf5/transfer.hpp"

#include <algorithm>

#include "frontend/hdf5/boxes.hpp"
#include "frontend/hdf5/pointers.hpp"

namespace gpuio::hdf5 {
namespace {

// H5S_BLOCK and H5S_PLIST, which the headers of 1.10 lack.
constexpr hid_t kBlock = 1;
constexpr hid_t kInList = 2;

// Calls `use` with a dataspace that selects the buffer's elements.
template <class Use>
auto with_memory_space(const Library& h5, const Access& access, Use use) {
  const Id whole(h5, h5.H5Dget_space(access.dataset), "the dataset's dataspace");
  const hid_t file_space = access.file_space == H5S_ALL ? hid_t{whole} : access.file_space;
  const hid_t space = access.memory_space == H5S_ALL ? file_space : access.memory_space;
  if (space != kBlock) return use(space);
  const hsize_t count = count_selected(h5, file_space);
  return use(Id(h5, h5.H5Screate_simple(1, &count, nullptr), "a dataspace"));
}

}  // namespace

size_t reach_in_memory(const Library& h5, const Access& access) {
  return h5.H5Tget_size(access.type) *
         with_memory_space(h5, access, [&](hid_t space) { return Selection(h5, space).reach(); });
}

void check_pointers(const Library& h5, const Access& access) {
  if (access.file_space == kInList || wrapper::on_device(access.buffer)) return;
  with_memory_space(h5, access,
                    [&](hid_t space) { check_pointers(h5, access.type, space, access.buffer); });
}

Transfer::Transfer(const Context& context, const Access& access)
    : context_(context), h5_(context.h5), access_(access) {
  const bool device = wrapper::on_device(access.buffer);
  const bool all_ranks = context.collective && !context.batch;
  if (!device && !all_ranks) return;
  // Ranks with host memory ask too: reading a header may be collective.
  const Storage storage(h5_, context.file, access.dataset, all_ranks);
  if (!device) return;
  if (access.file_space == kInList)
    throw std::runtime_error("H5S_PLIST cannot select for device memory: pass a file dataspace");
  if (access.file_space == H5S_ALL)
    whole_.emplace(h5_, h5_.H5Dget_space(access.dataset), "the dataset's dataspace");
  const Selection& in_file = in_file_.emplace(h5_, whole_ ? hid_t{*whole_} : access.file_space);
  if (in_file.elements == 0) return;
  if (access.memory_space == H5S_ALL) {
    in_memory_.emplace(in_file);
  } else if (access.memory_space != kBlock) {
    in_memory_.emplace(h5_, access.memory_space);
  }
  if (in_memory_ && in_memory_->elements != in_file.elements)
    throw std::runtime_error("the memory and file selections have different numbers of elements");
  element_ = element_size(h5_, access.type);
  stored_.emplace(h5_, h5_.H5Dget_type(access.dataset), "the dataset's type");
  const bool within = context.direction == GPUIO_WRITE || !storage.contiguous ||
                      context.file.served == MPI_FILE_NULL ||
                      storage.holds(context.file, in_file.reach() * h5_.H5Tget_size(*stored_));
  if (!passes_down(storage, within)) prepare_staging(storage, within);
}

// Whether HDF5 is sure to hand the buffer to MPI-IO untouched, and in few calls.
bool Transfer::passes_down(const Storage& storage, bool within) const {
  if (context_.file.served == MPI_FILE_NULL || context_.batch || context_.transforms) return false;
  // HDF5 makes an independent MPI call for each piece, and each would be a copy from the device.
  if (!context_.collective &&
      (!storage.contiguous || !in_file_->is_one_run() || (in_memory_ && !in_memory_->is_one_run())))
    return false;
  if (context_.direction == GPUIO_WRITE) {
    if (!storage.contiguous && (storage.chunk.empty() || storage.filtered)) return false;
  } else {
    // Chunks may be cached, or missing and filled in. What all ranks read whole is broadcast.
    if (!storage.contiguous || !within) return false;
    if (context_.collective && h5_.H5Sget_select_type(in_file_->space) == H5S_SEL_ALL) return false;
  }
  return h5_.H5Tequal(*stored_, access_.type) > 0;
}

void Transfer::prepare_staging(const Storage& storage, bool within) {
  const bool writes = context_.direction == GPUIO_WRITE;
  memory_.emplace(access_.buffer,
                  in_memory_ ? boxes_of(*in_memory_, element_)
                             : std::vector{wrapper::run(0, in_file_->elements * element_)});
  // What a read leaves alone must come back as it was.
  preload_ = !writes && (!storage.read_fills_all || !within ||
                         h5_.H5Tdetect_class(access_.type, H5T_COMPOUND) != 0);
  if (!context_.transforms && !preload_)
    conversion_ = conversion_between(h5_, access_.type, *stored_);

  room_ = context_.file.site.window_size(context_.batch         ? GPUIO_ROUND_OF_BATCH
                                         : !context_.collective ? GPUIO_ROUND_ALONE
                                         : storage.contiguous   ? GPUIO_ROUND_OF_ALL
                                                                : GPUIO_ROUND_OF_CHUNKS);
  // HDF5 buffers filtered chunks in the file's type, which may be the wider.
  const size_t widest = std::max(element_, h5_.H5Tget_size(*stored_));
  wrapper::Cutting cutting{std::max<hsize_t>(1, room_ / widest), storage.chunk, storage.filtered};
  // Ranks that share a chunk would filter it in different rounds.
  const bool refilters = context_.collective || !storage.filtered;
  if (context_.file.atomic || (writes && storage.maybe_lossy && refilters))
    cutting.most = wrapper::kUncut;
  windows_.emplace(*in_file_, std::move(cutting));
}

void Transfer::add_pieces(wrapper::Rounds& rounds, size_t owner) const {
  if (preload_) rounds.preload();
  for (size_t i = 0; windows_ && i < windows_->count(); ++i)
    rounds.add(owner, *memory_, windows_->boxes(i, element_), room_);
}

Access Transfer::piece(size_t index, std::byte* data) {
  Access part{access_.dataset, access_.type, -1, in_file_->space, data};
  spaces_.clear();
  part.memory_space = spaces_.emplace_back(windows_->memory_space(index));
  if (windows_->count() > 1) part.file_space = spaces_.emplace_back(windows_->file_space(index));

  const hsize_t elements = windows_->elements(index);
  const bool writes = context_.direction == GPUIO_WRITE;
  if (conversion_ == Conversion::swap) {
    if (writes) gpuio_core_swap(data, element_, elements);
    part.type = *stored_;
  } else if (conversion_ == Conversion::narrow) {
    // A read's floats wait in the second half, to be widened in place.
    if (!writes) part.buffer = data + elements * sizeof(float);
    if (!writes || wrapper::narrow_if_in_range(data, data, elements)) part.type = *stored_;
  }
  return part;
}

void Transfer::finish(size_t index, std::byte* data) const {
  const hsize_t elements = windows_->elements(index);
  if (conversion_ == Conversion::swap) gpuio_core_swap(data, element_, elements);
  if (conversion_ == Conversion::narrow)
    gpuio_core_widen(data + elements * sizeof(float), data, elements);
}

}  // namespace gpuio::hdf5
