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

int post(Call call, File& file, const Access& access, AsGiven as_given) {
  // The caller may leave it out, and wait for NC_REQ_ALL.
  int unnamed = NC_REQ_NULL;
  if (call.request == nullptr) call.request = &unnamed;
  *call.request = NC_REQ_NULL;
  auto selection = select(call, access);
  if (!selection || selection->elements == 0) return as_given();
  // The entry is made first: PnetCDF must not be left with a request whose memory is gone.
  const auto place = file.pending.try_emplace(NC_REQ_NULL, file.site, call,
                                              Transfer(access, std::move(*selection)));
  auto node = file.pending.extract(place.first);
  const int status = node.mapped().status();
  // bput has copied the data to the attached buffer.
  if (call.verb == Verb::bput || *call.request == NC_REQ_NULL) return status;
  file.pending.erase(node.key() = *call.request);
  file.pending.insert(std::move(node));
  return status;
}

int block(const Call& call, const File& file, const AccessList& accesses, AsGiven as_given) {
  bool device = false;
  std::optional<Failure> failure;
  wrapper::attempt(failure, [&] {
    for (int i = 0; i < accesses.size && !device; ++i) device = on_device(accesses.at(i).data);
  });
  device = device || failure;  // Host memory can be staged too.
  const auto raw = file.may_defer(call.collective);
  if ((!device && !call.collective) || !in_right_mode(call)) return as_given();
  if (call.collective && file.site.agree(device ? 1 : 0) == 0) return as_given();
  return run_blocking(file.site, call, accesses, device, as_given);
}

Access access_at(const Accesses& all, int i) {
  const auto at = [i](MPI_Offset* const* list) { return list != nullptr ? list[i] : nullptr; };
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
      return on_device(access.data) ? post(call, *file, access, as_given) : as_given();
    const auto at = [&](int /*i*/) { return access; };
    return block(call, *file, {1, at}, as_given);
  });
}

int serve(const Call& call, const Accesses& accesses, AsGiven as_given) {
  const File* file = Files::find(call.ncid);
  if (file == nullptr) return as_given();
  const auto at = [&](int i) { return access_at(accesses, i); };
  return wrapper::status_of(kLibrary, [&] {
    return block(call, *file, {accesses.size, at}, as_given);
  });
}

}  // namespace gpuio::pnetcdf
