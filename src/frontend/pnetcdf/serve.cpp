// Chooses a data call's route: passed on, in rounds, or staged whole.
#include "frontend/pnetcdf/blocking.hpp"
#include "frontend/pnetcdf/files.hpp"

namespace gpuio::pnetcdf {
namespace {

// PnetCDF refuses a call in the wrong mode at once, even a collective that one rank makes alone. It
// checks the mode before the variable, so this independent call only asks.
bool in_right_mode(const Call& call) {
  const auto ask = [&](auto real) { return real(call.ncid, NC_GLOBAL, nullptr, 0, MPI_INT); };
  return (call.reads() ? ask(GPUIO_REAL(ncmpi_get_var)) : ask(GPUIO_REAL(ncmpi_put_var))) ==
         (call.collective ? NC_ENOTINDEP : NC_EGLOBAL);
}

int block(const Call& call, const File& file, const AccessList& accesses, AsGiven as_given) {
  const auto raw = file.may_defer(call.collective);
  if (call.collective && !in_right_mode(call)) return as_given();
  wrapper::Rounds rounds(file.site, {call.reads() ? GPUIO_READ : GPUIO_WRITE, call.collective,
                                     call.multiple(), call.reads() ? NC_EREAD : NC_EWRITE});
  bool device = false;
  const auto here = [&] {
    wrapper::Indices indices;
    for (int i = 0; i < accesses.size; ++i) device = on_device(accesses.at(i), indices) || device;
    return device && (call.collective || in_right_mode(call));
  };
  return rounds.needed(here) ? run_blocking(rounds, call, accesses, device, as_given) : as_given();
}

Access access_at(const Accesses& all, int i, wrapper::Indices& indices) {
  const auto at = [&](MPI_Offset* const* list) {
    indices.check(list);
    return list != nullptr ? list[i] : nullptr;
  };
  const Region region{all.form, at(all.starts), at(all.counts), at(all.strides), at(all.imaps)};
  if (all.type != MPI_DATATYPE_NULL)
    return {all.varids[i], region, {all.addresses[i], kImpliedCount, all.type, true}};
  return {all.varids[i], region, {all.addresses[i], all.bufcounts[i], all.buftypes[i], false}};
}

}  // namespace

int serve(const Call& call, const Access& access, AsGiven as_given) {
  File* file = Files::find(call.ncid);
  if (file == nullptr) return as_given();
  return wrapper::status_of(kLibrary, [&] {
    if (call.verb != Verb::put && call.verb != Verb::get)
      return file->posted.post(file->site, call, access, as_given);
    const auto at = [&](int /*i*/) { return access; };
    return block(call, *file, {1, at}, as_given);
  });
}

int serve(const Call& call, const Accesses& accesses, AsGiven as_given) {
  const File* file = Files::find(call.ncid);
  if (file == nullptr) return as_given();
  wrapper::Indices indices;
  const auto at = [&](int i) { return access_at(accesses, i, indices); };
  return wrapper::status_of(kLibrary, [&] {
    return block(call, *file, {accesses.size, at}, as_given);
  });
}

}  // namespace gpuio::pnetcdf
