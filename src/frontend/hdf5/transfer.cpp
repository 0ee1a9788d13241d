#include "frontend/hdf5/transfer.hpp"

#include <algorithm>

#include "frontend/hdf5/boxes.hpp"
#include "frontend/hdf5/pointers.hpp"

namespace gpuio::hdf5 {
namespace {

// H5S_BLOCK and H5S_PLIST, which the headers of 1.10 lack.
constexpr hid_t kBlock = 1;
constexpr hid_t kInList = 2;

// Up to here, a copy costs less than the questions that show whether HDF5 can take device memory.
constexpr hsize_t kSmall = hsize_t{256} << 10;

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

Transfer::Transfer(const Context& context, const Access& access, size_t owner)
    : context_(context), h5_(context.h5), access_(access) {
  const bool device = wrapper::on_device(access.buffer);
  if (!device && !context.collective) return;
  // Ranks with host memory ask too: reading a header may be collective.
  const bool all_ranks = context.collective && !context.batch;
  storage_ = Storage::of(h5_, access.dataset, all_ranks || may_ask_alone(context.file));
  if (access.file_space == kInList) {
    if (!device) return;
    throw std::runtime_error("H5S_PLIST cannot select for device memory: pass a file dataspace");
  }
  if (access.file_space == H5S_ALL)
    whole_.emplace(h5_, h5_.H5Dget_space(access.dataset), "the dataset's dataspace");
  file_space_ = whole_ ? hid_t{*whole_} : access.file_space;
  count_ = count_selected(h5_, file_space_);
  if (access.memory_space != H5S_ALL && access.memory_space != kBlock &&
      count_selected(h5_, access.memory_space) != count_) {
    throw std::runtime_error("the memory and file selections have different numbers of elements");
  }
  within_ = !reads() || storage_->within(h5_, context.file, file_space_);
  // Past the end of the file HDF5 gives zeros for what MPI says it has not read. Only a contiguous,
  // independent read says that in every MPI.
  if (!within_) context.rounds.flag();
  if (!device && count_ > 0) return;

  number_ = Number::of(h5_, access.type);
  // HDF5 1.10 can read a missing filtered chunk only after a conversion has made the call
  // independent.
  const bool left_to_hdf5 = context.transforms || (context.collective && reads() &&
                                                   (storage_->filtered || !storage_->asked));
  const wrapper::Conversion conversion =
      left_to_hdf5 ? wrapper::Conversion::none : conversion_between(h5_, number_, storage_->number);
  // A conversion on one rank makes the call independent on all, even if it has nothing to convert.
  as_given_ = conversion == wrapper::Conversion::none;
  if (count_ == 0) return;

  elements_ = {number_ != nullptr ? number_->size : element_size(h5_, access.type),
               storage_->width};
  elements_.read_may_skip =
      reads() && (!storage_->read_fills_all ||
                  (number_ == nullptr && h5_.H5Tdetect_class(access.type, H5T_COMPOUND) != 0));
  if (!elements_.read_may_skip) elements_.conversion = conversion;
  if (!is_one_piece()) {
    cut(owner);
    return;
  }
  as_given_ = false;
  memory_.emplace(access.buffer, count_ * elements_.width);
  context.rounds.add(owner, *memory_, elements_, wrapper::Range{0, count_});
}

// Whether all of the buffer is selected, and is best given to HDF5 in the application's own call.
bool Transfer::is_one_piece() const {
  if (count_ > context_.rounds.most(elements_, !storage_->contiguous)) return false;
  if (!context_.batch && count_ * elements_.width > kSmall) return false;
  if (context_.collective && !whole_) {
    // A rank that HDF5 refuses would leave the others in its collective. And see `cut`.
    if (h5_.H5Sselect_valid(file_space_) <= 0) return false;
    if (h5_.H5Sget_select_type(file_space_) != H5S_SEL_ALL &&
        h5_.H5Sis_regular_hyperslab(file_space_) <= 0)
      return false;
  }
  const hid_t space = access_.memory_space == H5S_ALL ? file_space_ : access_.memory_space;
  if (space == kBlock) return true;
  const H5S_sel_type type = h5_.H5Sget_select_type(space);
  return type == H5S_SEL_ALL ||
         (type == H5S_SEL_HYPERSLABS && h5_.H5Sselect_valid(space) > 0 &&
          static_cast<hsize_t>(h5_.H5Sget_simple_extent_npoints(space)) == count_);
}

// Whether HDF5 is sure to hand the buffer to MPI-IO untouched, and in few calls.
bool Transfer::passes_down() const {
  const Storage& storage = *storage_;
  if (!context_.file.site.valid() || context_.batch || context_.transforms) return false;
  // HDF5 makes an independent MPI call for each piece, and each would be a copy from the device.
  if (!context_.collective && (!storage.contiguous || !cut_->in_file.is_one_run() ||
                               (cut_->in_memory && !cut_->in_memory->is_one_run()))) {
    return false;
  }
  if (reads()) {
    // Chunks may be cached, or missing and filled in, and so is what lies past the end of the file.
    // What all ranks read whole is broadcast.
    if (!storage.contiguous || !within_) return false;
    if (context_.collective && h5_.H5Sget_select_type(file_space_) == H5S_SEL_ALL) return false;
  } else if (!storage.contiguous && (storage.chunk.empty() || storage.filtered)) {
    return false;
  }
  if (number_ != nullptr) return number_ == storage.number;
  return h5_.H5Tequal(Id(h5_, h5_.H5Dget_type(access_.dataset), "its type"), access_.type) > 0;
}

// Whether several calls of HDF5 might not do what one does.
bool Transfer::must_be_whole() const {
  if (context_.file.atomic()) return true;
  if (reads()) return false;
  const Storage& storage = *storage_;
  const Selection& in_file = cut_->in_file;
  // The members of a compound that a write lacks would get the fill value.
  if (storage.fills_late && number_ == nullptr &&
      static_cast<hsize_t>(h5_.H5Sget_simple_extent_npoints(file_space_)) == count_) {
    return true;
  }
  // Ranks that share a chunk would write it in different rounds.
  if (!context_.collective) return storage.maybe_lossy && !storage.filtered;
  return (storage.maybe_lossy ||
          (storage.filtered && may_have_cached_chunks(h5_, access_.dataset))) &&
         !in_file.is_whole_chunks(storage.chunk);
}

void Transfer::cut(size_t owner) {
  cut_ = std::make_unique<Cut>(h5_, file_space_);
  if (access_.memory_space == H5S_ALL) {
    cut_->in_memory.emplace(cut_->in_file);
  } else if (access_.memory_space != kBlock) {
    cut_->in_memory.emplace(h5_, access_.memory_space);
  }
  // A collective on a contiguous dataset ignores the offset of a selection that is not regular. On
  // host memory a conversion may have made the call independent, and so right.
  const auto loses_shift = [](const Selection& selection) {
    return selection.kind != Selection::Kind::regular && selection.is_shifted();
  };
  if (storage_->contiguous &&
      (loses_shift(cut_->in_file) || (cut_->in_memory && loses_shift(*cut_->in_memory))))
    context_.rounds.flag();
  as_given_ = passes_down();
  if (as_given_) return;

  const wrapper::Index width = elements_.width;
  if (cut_->in_memory) {
    memory_.emplace(access_.buffer, boxes_of(*cut_->in_memory, width));
  } else {
    memory_.emplace(access_.buffer, wrapper::product({count_, width}));
  }
  const Storage& storage = *storage_;
  wrapper::Cutting cutting{context_.rounds.most(elements_, !storage.contiguous), storage.chunk,
                           storage.filtered};
  if (must_be_whole()) cutting.most = wrapper::kUncut;
  const Windows& windows = cut_->windows.emplace(cut_->in_file, std::move(cutting));
  for (size_t i = 0; i < windows.count(); ++i)
    context_.rounds.add(owner, *memory_, elements_, windows.boxes(i, width));
}

Access Transfer::in(const wrapper::Round& round, const wrapper::Round::Piece* piece) {
  ids_.clear();
  if (piece == nullptr) return round.first && as_given_ ? access_ : join();
  Access part = access_;
  part.buffer = piece->data;
  if (piece->converted) part.type = storage_->number->id;
  // HDF5 would make an MPI datatype for each dataset's hyperslab.
  if (context_.batch && storage_->contiguous) part.memory_space = kBlock;
  if (!cut_) return part;
  const Windows& windows = *cut_->windows;
  part.memory_space = ids_.emplace_back(windows.memory_space(piece->index));
  if (windows.count() > 1) part.file_space = ids_.emplace_back(windows.file_space(piece->index));
  return part;
}

// In the stored type, since a conversion on one rank makes the call independent on all.
Access Transfer::join() {
  const hid_t dataset = access_.dataset;
  const hid_t type = ids_.emplace_back(h5_, h5_.H5Dget_type(dataset), "the dataset's type");
  const hid_t space = ids_.emplace_back(h5_, h5_.H5Dget_space(dataset), "its dataspace");
  hid_t memory = space;
  unused_.resize(h5_.H5Tget_size(type));
  // HDF5 leaves a collective read early if it selects something in a dataset that has no storage
  // yet. So a rank that reads anything there must do so in every round.
  if (!context_.collective || !reads() || count_ == 0 || storage_->contiguous) {
    checked(h5_.H5Sselect_none(space), "an empty selection");
  } else if (const Coordinates at = Selection(h5_, file_space_).any_element(); !at.empty()) {
    const Coordinates ones(at.size(), 1);
    checked(
        h5_.H5Sselect_hyperslab(space, H5S_SELECT_SET, at.data(), nullptr, ones.data(), nullptr),
        "one element");
    memory = ids_.emplace_back(
        h5_, h5_.H5Screate_simple(static_cast<int>(at.size()), ones.data(), nullptr),
        "a dataspace");
  }
  return {dataset, type, memory, space, unused_.data()};
}

}  // namespace gpuio::hdf5
