// Chooses a data call's route: passed on, in rounds, or staged whole.
#include <algorithm>
#include <utility>

#include "pnetcdf/files.hpp"
#include "pnetcdf/library.hpp"
#include "pnetcdf/rounds.hpp"
#include "pnetcdf/status.hpp"

namespace gpuio::pnetcdf {
namespace {

// This rank's part of a call. With neither a failure nor a route, it is passed on.
struct Plan {
  Plan(const Call& call, const Access& access) {
    failure = attempt([&] {
      if (!on_device(access.data)) return;
      selection = select(call, access);
      if (!selection || selection->elements == 0) return;
      Transfer made = transfer_of(access, *selection);
      const bool blocking = call.verb == Verb::put || call.verb == Verb::get;
      if (blocking && !selection->slab.count.empty() && made.imap == nullptr) {
        rounds.emplace(call, access.varid, *selection, transfer.emplace(std::move(made)));
      } else {
        staged.emplace(call, std::move(made));
      }
    });
  }

  std::optional<Selection> selection;
  std::optional<Transfer> transfer;
  std::optional<Rounds> rounds;
  std::optional<Staged> staged;
  int failure = NC_NOERR;
};

// Ranks may mix the forms in one collective call, except varn, which is a wait_all underneath
// unless the variable is a scalar.
bool is_list(const Call& call, const Access& access) {
  return access.region.form == Form::varn &&
         (access.region.num == 0 || dimensions_of(call.ncid, access.varid) != 0);
}

// In the wrong mode PnetCDF refuses a collective call at once, even if one rank makes it alone.
// It checks the mode before the variable, so this independent call only asks.
bool may_be_collective(const Call& call) {
  const auto ask = [&](auto real) {
    return real(call.ncid, NC_GLOBAL, nullptr, 0, MPI_INT) == NC_ENOTINDEP;
  };
  return call.reads() ? ask(GPUIO_REAL(ncmpi_get_var)) : ask(GPUIO_REAL(ncmpi_put_var));
}

int post(Call call, File& file, const Access& access, Plan& plan) {
  // The caller may leave it out, and wait for NC_REQ_ALL.
  int unnamed = NC_REQ_NULL;
  if (call.request == nullptr) call.request = &unnamed;
  *call.request = NC_REQ_NULL;
  if (plan.failure != NC_NOERR) return plan.failure;
  const int status = call_staged(call, access, *plan.selection, *plan.staged);
  // bput has copied the data to the attached buffer.
  if (call.verb != Verb::bput && *call.request != NC_REQ_NULL)
    file.pending.insert_or_assign(*call.request, std::move(*plan.staged));
  return status;
}

int block(const Call& call, const File& file, const Access& access, Plan& plan) {
  MPI_Offset rounds = plan.rounds ? plan.rounds->size() : 1;
  const bool agrees = call.collective && !is_list(call, access);
  if (agrees) {
    if (!may_be_collective(call)) return kPassOn;
    rounds = file.agree(rounds);
  }
  if (plan.rounds) return plan.rounds->run(rounds);
  if (plan.failure != NC_NOERR) {
    if (agrees) return worse(plan.failure, join_empty(call, access.varid, rounds));
    join_empty_list(call, access.varid);
    return plan.failure;
  }

  // A rank that has one call to make, makes it in the last round.
  const int joined = join_empty(call, access.varid, rounds - 1);
  if (joined != NC_NOERR) return worse(joined, join_empty(call, access.varid, 1));
  if (!plan.staged) return kPassOn;
  const int status = call_staged(call, access, *plan.selection, *plan.staged);
  return moved(status) ? worse(status, plan.staged->deliver()) : status;
}

Access access_at(const Accesses& all, int i) {
  const auto at = [i](MPI_Offset* const* list) { return list != nullptr ? list[i] : nullptr; };
  const Region region{all.form, at(all.starts), at(all.counts), at(all.strides), at(all.imaps)};
  if (all.type != MPI_DATATYPE_NULL)
    return {all.varids[i], region, {all.addresses[i], kImpliedCount, all.type, true}};
  return {all.varids[i], region, {all.addresses[i], all.bufcounts[i], all.buftypes[i], false}};
}

}  // namespace

int serve(const Call& call, const Access& access) {
  File* file = find_file(call.ncid);
  if (file == nullptr) return kPassOn;
  Plan plan(call, access);
  if (call.verb == Verb::put || call.verb == Verb::get) return block(call, *file, access, plan);
  return plan.staged || plan.failure != NC_NOERR ? post(call, *file, access, plan) : kPassOn;
}

int serve(const Call& call, const Accesses& accesses) {
  if (find_file(call.ncid) == nullptr) return kPassOn;
  std::vector<Access> list;
  list.reserve(std::max(accesses.size, 0));
  for (int i = 0; i < accesses.size; ++i) list.push_back(access_at(accesses, i));
  const bool any = std::any_of(list.begin(), list.end(),
                               [](const Access& access) { return on_device(access.data); });
  return any ? call_multiple(call, list) : kPassOn;
}

}  // namespace gpuio::pnetcdf
