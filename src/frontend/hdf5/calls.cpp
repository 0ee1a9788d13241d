#include "frontend/hdf5/calls.hpp"

#include <memory>

#include "frontend/hdf5/pointers.hpp"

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

// HDF5 writes metadata, fill values and filtered chunks from memory of its own. So what it writes
// from the application's buffer, or from a window, is raw data.
size_t deferrable_bytes(const Library& h5, const Accesses& accesses) {
  if (accesses.direction == GPUIO_READ || accesses.count != 1 || gpuio_core_defers(nullptr) == 0 ||
      !h5.refusal().empty()) {
    return 0;
  }
  size_t bytes = 0;
  // A wrong argument is for the real call to report.
  Outcome quiet(h5);
  std::optional<wrapper::Failure> ignored;
  attempt(ignored, [&] { bytes = reach_in_memory(h5, accesses.at(0)); });
  quiet.conclude("");
  return bytes;
}

// The arguments of one real call. It lists every dataset that the application has listed, as HDF5
// expects of the ranks.
class RealCall {
 public:
  RealCall(const Library& h5, const Accesses& given) : h5_(h5), given_(given) {}

  void add(const Access& access) {
    datasets_.push_back(access.dataset);
    types_.push_back(access.type);
    memory_.push_back(access.memory_space);
    file_.push_back(access.file_space);
    buffers_.push_back(const_cast<void*>(access.buffer));
  }

  // In the stored type, since a conversion on one rank makes the call independent on all.
  void add_nothing(hid_t dataset) {
    const hid_t type = owned_.emplace_back(h5_, h5_.H5Dget_type(dataset), "the dataset's type");
    const hid_t space = owned_.emplace_back(h5_, h5_.H5Dget_space(dataset), "its dataspace");
    checked(h5_.H5Sselect_none(space), "an empty selection");
    add({dataset, type, space, space, &unused_});
  }

  herr_t make() {
    const bool writes = given_.direction == GPUIO_WRITE;
    if (given_.batch) {
      return (writes ? h5_.H5Dwrite_multi : h5_.H5Dread_multi)(
          datasets_.size(), datasets_.data(), types_.data(), memory_.data(), file_.data(),
          given_.list, buffers_.data());
    }
    const auto with = [&](auto real) {
      return real(datasets_[0], types_[0], memory_[0], file_[0], given_.list, buffers_[0]);
    };
    return writes ? with(h5_.H5Dwrite) : with(h5_.H5Dread);
  }

 private:
  const Library& h5_;
  const Accesses& given_;
  std::vector<hid_t> datasets_, types_, memory_, file_;
  std::vector<void*> buffers_;
  std::vector<Id> owned_;
  int64_t unused_ = 0;
};

void run_rounds(const Context& context, const Accesses& accesses, size_t unstaged_bytes,
                Outcome& outcome) {
  std::vector<std::unique_ptr<Transfer>> transfers;
  wrapper::Rounds rounds(context.file.site, context.direction, context.collective,
                         wrapper::kInvalid);
  const auto plan = [&] {
    for (size_t i = 0; i < accesses.count; ++i) {
      transfers.push_back(std::make_unique<Transfer>(context, accesses.at(i)));
      transfers[i]->add_pieces(rounds, i);
    }
  };
  rounds.run(plan, [&](const wrapper::Round& round) {
    RealCall real(context.h5, accesses);
    const auto* piece = round.begin();
    for (size_t i = 0; i < accesses.count; ++i) {
      if (piece != round.end() && piece->owner == i) {
        real.add(transfers[i]->piece(piece->index, round.window + piece->offset));
        ++piece;
      } else if (round.first && !transfers[i]->staged()) {
        real.add(accesses.at(i));
      } else {
        real.add_nothing(accesses.at(i).dataset);
      }
    }
    const bool window = round.count > 0 || accesses.count != 1;
    const wrapper::MayDefer raw(window ? round.window : accesses.at(0).buffer,
                                window ? round.size : unstaged_bytes);
    auto failure = outcome.record(real.make());
    if (failure || context.direction == GPUIO_WRITE) return failure;
    for (const auto& read : round)
      transfers[read.owner]->finish(read.index, round.window + read.offset);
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
  // HDF5 itself refuses variable-length data in a collective write.
  for (size_t i = 0; i < accesses.count && accesses.direction == GPUIO_WRITE && !collective; ++i) {
    if (may_hold_pointers(h5, accesses.at(i).type) &&
        guarded(call, [&](Outcome&) { check_pointers(h5, accesses.at(i)); }) < 0) {
      return -1;
    }
  }
  const size_t raw_bytes = deferrable_bytes(h5, accesses);
  const auto pass_on = [&] {
    const wrapper::MayDefer raw(raw_bytes > 0 ? accesses.at(0).buffer : nullptr, raw_bytes);
    return as_given();
  };
  if (!device && !collective) return pass_on();

  const herr_t result = guarded(call, [&](Outcome& outcome) {
    const File file(h5, accesses.at(0).dataset, collective);
    if (collective) device = file.site.agree(device ? 1 : 0) != 0;
    if (!device) return;
    run_rounds(
        {h5, file, accesses.direction, collective, accesses.batch, transforms(h5, accesses.list)},
        accesses, raw_bytes, outcome);
  });
  return device || result < 0 ? result : pass_on();
}

}  // namespace gpuio::hdf5
