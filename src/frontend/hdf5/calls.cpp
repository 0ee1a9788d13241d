#include "frontend/hdf5/calls.hpp"

#include <forward_list>

#include "frontend/hdf5/compress/last_lookup.hpp"
#include "frontend/hdf5/known.hpp"
#include "frontend/hdf5/pointers.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::hdf5 {
namespace {

bool is_collective(const Library& h5, hid_t list) {
  H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;
  return list != H5P_DEFAULT && h5.H5Pget_dxpl_mpio != nullptr &&
         h5.H5Pget_dxpl_mpio(list, &mode) >= 0 && mode == H5FD_MPIO_COLLECTIVE;
}

bool transforms(const Library& h5, hid_t list) {
  H5T_conv_except_func_t callback = nullptr;
  void* state = nullptr;
  return list != H5P_DEFAULT &&
         (h5.H5Pget_data_transform(list, nullptr, 0) > 0 ||
          (h5.H5Pget_type_conv_cb(list, &callback, &state) >= 0 && callback != nullptr));
}

bool may_defer(const Library& h5, const File& file) {
  return gpuio_core_defers(nullptr) != 0 && file.site.defers() &&
         !Known::of(h5).with_nameless_objects.has(file.mpi);
}

// HDF5 writes metadata, fill values and filtered chunks from memory of its own. So what it writes
// from the application's buffer, or from a window, is raw data.
size_t deferrable_bytes(const Library& h5, const Accesses& accesses) {
  size_t bytes = 0;
  if (accesses.direction == GPUIO_READ || accesses.count != 1 || gpuio_core_defers(nullptr) == 0)
    return bytes;
  // A wrong argument is for the real call to report.
  quietly(h5, [&] {
    if (may_defer(h5, *File::of_dataset(h5, accesses.at(0).dataset)))
      bytes = reach_in_memory(h5, accesses.at(0));
  });
  return bytes;
}

// One round of a _multi call. It lists every dataset that the application has listed, as HDF5
// expects of the ranks.
class Batch {
 public:
  void add(const Access& access) {
    datasets_.push_back(access.dataset);
    types_.push_back(access.type);
    memory_.push_back(access.memory_space);
    file_.push_back(access.file_space);
    buffers_.push_back(const_cast<void*>(access.buffer));
  }

  herr_t make(const Library& h5, gpuio_direction direction, hid_t list) {
    return (direction == GPUIO_WRITE ? h5.H5Dwrite_multi : h5.H5Dread_multi)(
        datasets_.size(), datasets_.data(), types_.data(), memory_.data(), file_.data(), list,
        buffers_.data());
  }

 private:
  std::vector<hid_t> datasets_, types_, memory_, file_;
  std::vector<void*> buffers_;
};

using Transfers = std::forward_list<Transfer>;

herr_t make_round(const Context& context, Transfers& transfers, const wrapper::Round& round,
                  hid_t list) {
  const Library& h5 = context.h5;
  if (!context.batch) {
    const Access one = transfers.front().in(round, round.pieces);
    const auto with = [&](auto real) {
      return real(one.dataset, one.type, one.memory_space, one.file_space, list,
                  const_cast<void*>(one.buffer));
    };
    return context.direction == GPUIO_WRITE ? with(h5.H5Dwrite) : with(h5.H5Dread);
  }
  Batch batch;
  const auto* piece = round.begin();
  size_t owner = 0;
  for (Transfer& transfer : transfers) {
    const bool has_piece = piece != round.end() && piece->owner == owner;
    batch.add(transfer.in(round, has_piece ? piece++ : nullptr));
    ++owner;
  }
  return batch.make(h5, context.direction, list);
}

void run_rounds(const Context& context, const Accesses& accesses, size_t unstaged_bytes,
                Outcome& outcome) {
  const Library& h5 = context.h5;
  Transfers transfers;
  const auto plan = [&] {
    auto last = transfers.before_begin();
    for (size_t i = 0; i < accesses.count; ++i)
      last = transfers.emplace_after(last, context, accesses.at(i), i);
  };
  std::optional<Id> independent;
  context.rounds.run(plan, [&](const wrapper::Round& round) {
    if (context.collective && context.rounds.flagged() && !independent) {
      Id copy(h5, h5.H5Pcopy(accesses.list), "a copy of the transfer properties");
      checked(h5.H5Pset_dxpl_mpio(copy, H5FD_MPIO_INDEPENDENT), "an independent transfer");
      independent.emplace(std::move(copy));
    }
    const bool window = round.count > 0 && may_defer(h5, context.file);
    const wrapper::MayDefer raw(window ? round.window : accesses.at(0).buffer,
                                window ? round.size : unstaged_bytes);
    auto failure = outcome.record(
        make_round(context, transfers, round, independent ? hid_t{*independent} : accesses.list));
    for (size_t i = 0; context.collective && i < accesses.count; ++i)
      note_library_call(h5, accesses.at(i).dataset, context.direction);
    return failure;
  });
}

}  // namespace

herr_t access_datasets(Call call, const Accesses& accesses, FunctionRef<herr_t()> as_given) {
  const Library& h5 = call.h5;
  bool device = false;
  for (size_t i = 0; i < accesses.count && !device; ++i)
    device = wrapper::on_device(accesses.at(i).buffer);
  const bool collective =
      accesses.count > 0 && h5.refusal().empty() && is_collective(h5, accesses.list);
  // HDF5 itself refuses variable-length data in a collective write, and planning does on a device.
  const bool checks =
      accesses.direction == GPUIO_WRITE && !collective && !(device && accesses.count == 1);
  for (size_t i = 0; checks && i < accesses.count; ++i) {
    if (may_hold_pointers(h5, accesses.at(i).type) &&
        guarded(call, [&](Outcome&) { check_pointers(h5, accesses.at(i)); }) < 0) {
      return -1;
    }
  }
  for (size_t i = 0; accesses.direction == GPUIO_READ && i < accesses.count; ++i)
    note_read(h5, accesses.at(i).dataset);
  const size_t raw_bytes = deferrable_bytes(h5, accesses);
  const auto pass_on = [&] {
    const wrapper::MayDefer raw(raw_bytes > 0 ? accesses.at(0).buffer : nullptr, raw_bytes);
    return as_given();
  };
  if (!device && !collective) return pass_on();

  const herr_t result = guarded(call, [&](Outcome& outcome) {
    const hid_t first = accesses.at(0).dataset;
    const auto file = must_allocate([&] { return File::of_dataset(h5, first); });
    const bool own_site = collective && !file->serial && !file->site.valid();
    const wrapper::LibraryFile ranks = own_site ? site_of_ranks(h5, first) : wrapper::LibraryFile();
    wrapper::Rounds rounds(own_site ? ranks : file->site,
                           {accesses.direction, collective, accesses.batch, wrapper::kInvalid});
    device = rounds.needed([&] { return device; });
    if (!device) return;
    run_rounds({h5, *file, accesses.direction, collective, accesses.batch,
                transforms(h5, accesses.list), rounds},
               accesses, raw_bytes, outcome);
  });
  return device || result < 0 ? result : pass_on();
}

}  // namespace gpuio::hdf5
