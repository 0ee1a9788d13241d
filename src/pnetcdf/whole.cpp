#include "pnetcdf/whole.hpp"

#include <utility>

#include "pnetcdf/element.hpp"
#include "pnetcdf/library.hpp"
#include "pnetcdf/status.hpp"

// Calls the flexible function of this form, for a blocking call's verb and mode.
#define CALL_BLOCKING(with, call, prefix, form)                                   \
  ((call).reads() ? with((call).collective ? GPUIO_REAL(prefix##get_##form##_all) \
                                           : GPUIO_REAL(prefix##get_##form))      \
                  : with((call).collective ? GPUIO_REAL(prefix##put_##form##_all) \
                                           : GPUIO_REAL(prefix##put_##form)))
#define CALL_POSTED(with, call, form)                                              \
  ((call).reads() ? with(GPUIO_REAL(ncmpi_iget_##form))                            \
                  : with((call).verb == Verb::iput ? GPUIO_REAL(ncmpi_iput_##form) \
                                                   : GPUIO_REAL(ncmpi_bput_##form)))

namespace gpuio::pnetcdf {
namespace {

// The arguments of mput_varm and mget_varm.
struct Lists {
  void add(int varid, Slab& slab, const MPI_Offset* imap, const Data& data) {
    varids.push_back(varid);
    starts.push_back(slab.start.data());
    counts.push_back(slab.count.data());
    strides.push_back(slab.stride.data());
    imaps.push_back(const_cast<MPI_Offset*>(imap));
    addresses.push_back(const_cast<void*>(data.address));
    bufcounts.push_back(data.count);
    buftypes.push_back(data.type);
  }

  int call(const Call& call) {
    const auto with = [&](auto real) {
      return real(call.ncid, static_cast<int>(varids.size()), varids.data(), starts.data(),
                  counts.data(), strides.data(), imaps.data(), addresses.data(), bufcounts.data(),
                  buftypes.data());
    };
    return CALL_BLOCKING(with, call, ncmpi_m, varm);
  }

  std::vector<int> varids;
  std::vector<MPI_Offset*> starts, counts, strides, imaps;
  std::vector<void*> addresses;
  std::vector<MPI_Offset> bufcounts;
  std::vector<MPI_Datatype> buftypes;
};

}  // namespace

Staged::Staged(const Call& call, Transfer from)
    : transfer(std::move(from)),
      reads(call.reads()),
      host(transfer.elements * size_of(transfer.element)) {
  // An imap need not reach every element, and the others must keep their values.
  if (!reads || transfer.imap != nullptr) transfer.memory.copy(GPUIO_WRITE, host);
}

int Staged::deliver() {
  return reads ? attempt([&] { transfer.memory.copy(GPUIO_READ, host); }) : NC_NOERR;
}

int call_staged(const Call& call, const Access& access, const Selection& selection,
                Staged& staged) {
  const Region& region = access.region;
  const Slab& slab = selection.slab;
  const Transfer& transfer = staged.transfer;
  const auto varm = [&](auto real, auto... request) {
    return real(call.ncid, access.varid, slab.start.data(), slab.count.data(), slab.stride.data(),
                transfer.imap, staged.host.data(), transfer.elements, transfer.element, request...);
  };
  const auto varn = [&](auto real, auto... request) {
    return real(call.ncid, access.varid, region.num, region.starts, region.counts,
                staged.host.data(), transfer.elements, transfer.element, request...);
  };
  const auto vard = [&](auto real) {
    return real(call.ncid, access.varid, region.filetype, staged.host.data(), transfer.elements,
                transfer.element);
  };
  const auto post_varm = [&](auto real) { return varm(real, call.request); };
  const auto post_varn = [&](auto real) { return varn(real, call.request); };

  if (call.verb != Verb::put && call.verb != Verb::get) {
    return region.form == Form::varn ? CALL_POSTED(post_varn, call, varn)
                                     : CALL_POSTED(post_varm, call, varm);
  }
  if (region.form == Form::varn) return CALL_BLOCKING(varn, call, ncmpi_, varn);
  if (region.form == Form::vard) return CALL_BLOCKING(vard, call, ncmpi_, vard);
  return CALL_BLOCKING(varm, call, ncmpi_, varm);
}

int call_multiple(const Call& call, const std::vector<Access>& accesses) {
  std::vector<Selection> selections;
  std::vector<Staged> staged;
  Lists lists;
  bool refused = false;
  const int staging = attempt([&] {
    for (const Access& access : accesses) {
      auto selection = select(call, access);
      refused = !selection;
      if (refused) return;
      selections.push_back(std::move(*selection));
    }
    for (size_t i = 0; i < accesses.size(); ++i) {
      const Access& access = accesses[i];
      if (selections[i].elements == 0 || !on_device(access.data)) {
        lists.add(access.varid, selections[i].slab, access.region.imap, access.data);
        continue;
      }
      const Staged& one = staged.emplace_back(call, transfer_of(access, selections[i]));
      lists.add(access.varid, selections[i].slab, one.transfer.imap,
                {one.host.data(), one.transfer.elements, one.transfer.element, false});
    }
  });
  if (refused) return kPassOn;
  if (staging != NC_NOERR) {
    join_empty_list(call, NC_GLOBAL);
    return staging;
  }
  int status = lists.call(call);
  for (Staged& one : staged) {
    if (moved(status)) status = worse(status, one.deliver());
  }
  return status;
}

void join_empty_list(const Call& call, int varid) {
  if (!call.collective) return;
  if (call.verb == Verb::mput || call.verb == Verb::mget) {
    Lists().call(call);
    return;
  }
  const auto with = [&](auto real) {
    return real(call.ncid, varid, 0, nullptr, nullptr, nullptr, 0, MPI_DATATYPE_NULL);
  };
  CALL_BLOCKING(with, call, ncmpi_, varn);
}

}  // namespace gpuio::pnetcdf
