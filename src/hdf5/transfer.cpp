#include "hdf5/transfer.hpp"

#include <algorithm>

#include "hdf5/boxes.hpp"
#include "hdf5/types.hpp"

namespace gpuio::hdf5 {
namespace {

// H5S_BLOCK and H5S_PLIST, which the headers of 1.10 lack.
constexpr hid_t kBlock = 1;
constexpr hid_t kInList = 2;

constexpr size_t kShortestRun = 4096;

// A small window stays in the cache. A collective round costs too much for one, and more where
// the ranks must map chunks.
size_t window_bytes(bool collective, const Storage& storage) {
  const size_t chosen = gpuio_core_hdf5_window();
  return chosen != 0 ? chosen : size_t{!collective ? 4U : storage.contiguous ? 8U : 16U} << 20;
}

}  // namespace

Transfer::Transfer(const Library& h5, const Access& access, bool collective)
    : h5_(h5), access_(access), collective_(collective) {
  const bool device = on_device(access.buffer);
  if (!device && !collective) return;
  // Ranks with host memory ask too: reading a header may be collective.
  const Storage storage(h5, access.dataset, collective);
  if (!device) return;
  if (access.file_space == kInList)
    throw std::runtime_error("H5S_PLIST cannot select for device memory: pass a file dataspace");
  const Id whole(h5, h5.H5Dget_space(access.dataset), "the dataset's dataspace");
  const hid_t file_space = access.file_space == H5S_ALL ? hid_t{whole} : access.file_space;
  const hsize_t elements = count_selected(h5, file_space);
  if (elements == 0) return;
  element_ = element_size(h5, access.type);
  if (!passes_down(storage, file_space)) prepare_staging(storage, file_space, elements);
}

// Whether HDF5 is sure to hand the buffer to MPI-IO untouched, and in few calls.
bool Transfer::passes_down(const Storage& storage, hid_t file_space) const {
  if (!storage.gpuio_below) return false;
  if (!collective_) {
    // HDF5 makes an MPI call for each piece, and each would be a copy from the device.
    const hid_t memory = access_.memory_space;
    if (!storage.contiguous || !Selection(h5_, file_space).is_one_run()) return false;
    if (memory != H5S_ALL && memory != kBlock && !Selection(h5_, memory).is_one_run()) return false;
  }
  if (access_.direction == GPUIO_WRITE) {
    if (!storage.contiguous && (storage.chunk.empty() || storage.filtered)) return false;
  } else {
    // Chunks may be cached, or missing and filled in. What all ranks read whole is broadcast.
    if (!storage.contiguous) return false;
    if (collective_ && h5_.H5Sget_select_type(file_space) == H5S_SEL_ALL) return false;
  }
  if (access_.list != H5P_DEFAULT && h5_.H5Pget_data_transform(access_.list, nullptr, 0) > 0)
    return false;
  const Id stored(h5_, h5_.H5Dget_type(access_.dataset), "the dataset's type");
  return h5_.H5Tequal(stored, access_.type) > 0;
}

void Transfer::prepare_staging(const Storage& storage, hid_t file_space, hsize_t elements) {
  std::vector<gpuio_box> boxes{Staged::run(0, elements * element_)};
  if (access_.memory_space != kBlock) {
    const Selection memory(h5_,
                           access_.memory_space == H5S_ALL ? file_space : access_.memory_space);
    if (memory.elements != elements)
      throw std::runtime_error("the memory and file selections have different numbers of elements");
    boxes = boxes_of(memory, element_);
  }

  // HDF5 buffers filtered chunks in the file's type, which may be the wider.
  const Id stored(h5_, h5_.H5Dget_type(access_.dataset), "the dataset's type");
  const size_t widest = std::max(element_, h5_.H5Tget_size(stored));
  const size_t window = window_bytes(collective_, storage);
  Cutting cutting{std::max<hsize_t>(1, window / widest),
                  std::min(kShortestRun, window / 64) / element_, storage.chunk, storage.filtered};
  if (storage.maybe_lossy && access_.direction == GPUIO_WRITE) {
    cutting.shortest_run = 0;
    if (collective_ || Selection(h5_, file_space).kind != Selection::Kind::regular)
      cutting.most = elements;
  }
  if (storage.atomic) cutting.most = elements;

  windows_.emplace(h5_, file_space, std::move(cutting));
  staged_.emplace(access_.buffer, boxes, windows_->largest() * element_);
  // What a read leaves alone must come back as it was.
  fill_first_ = access_.direction == GPUIO_WRITE || !storage.read_fills_all ||
                h5_.H5Tdetect_class(access_.type, H5T_COMPOUND) != 0;
}

void Transfer::copy(gpuio_direction direction, size_t round) const {
  size_t at = 0;
  windows_->for_each_run(round, [&](hsize_t first, hsize_t count) {
    staged_->copy(direction, first * element_, count * element_, at);
    at += count * element_;
  });
}

herr_t Transfer::call(hid_t memory_space, hid_t file_space, const void* buffer) const {
  if (access_.direction == GPUIO_WRITE)
    return h5_.H5Dwrite(access_.dataset, access_.type, memory_space, file_space, access_.list,
                        buffer);
  return h5_.H5Dread(access_.dataset, access_.type, memory_space, file_space, access_.list,
                     const_cast<void*>(buffer));
}

void Transfer::run(size_t round, Outcome& outcome) const {
  if (round == 0 && !windows_)
    return outcome.record(call(access_.memory_space, access_.file_space, access_.buffer));

  bool called = false;
  outcome.attempt([&] {
    if (round >= rounds()) return;
    const Id memory_space = windows_->memory_space(round);
    const Id file_space = windows_->file_space(round);
    if (fill_first_) copy(GPUIO_WRITE, round);
    called = true;
    outcome.record(call(memory_space, file_space, staged_->window()));
    if (access_.direction == GPUIO_READ && !outcome.failed()) copy(GPUIO_READ, round);
  });
  if (called || !collective_) return;
  outcome.attempt([&] {
    const Id nothing(h5_, h5_.H5Dget_space(access_.dataset), "the dataset's dataspace");
    checked(h5_.H5Sselect_none(nothing), "an empty selection");
    char unused = 0;
    outcome.record(call(nothing, nothing, &unused));
  });
}

}  // namespace gpuio::hdf5
