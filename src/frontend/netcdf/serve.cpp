// Chooses a data call's route: passed on, or in rounds.
#include "frontend/netcdf/transfer.hpp"

namespace gpuio::netcdf {
namespace {

// Whether netCDF is sure to hand the buffer on untouched, to a library that takes device memory.
bool passes_down(const Call& call, const Variable& variable, const ParallelFile* file) {
  static const bool pnetcdf =
      wrapper::is_wrapped_under(kLandmark, "ncmpi_inq_libvers", "ncmpi_open");
  static const bool hdf5 = wrapper::is_wrapped_under(kLandmark, "H5get_libversion", "H5Dwrite");
  if (variable.format == NC_FORMATX_PNETCDF) return pnetcdf;
  // It fills in the records that have never been written on the CPU.
  return hdf5 && file != nullptr && call.form != Form::varm && variable.quantizing == 0 &&
         variable.type < NC_STRING && (call.type == NC_NAT || call.type == variable.type) &&
         (call.direction == GPUIO_WRITE || !variable.has_unlimited());
}

}  // namespace

int serve(const Call& call, FunctionRef<int()> as_given) {
  return wrapper::status_of(kLibrary, [&] {
    ParallelFile* file = ParallelFile::find(call.ncid);
    const bool collective = file != nullptr && file->is_collective(call.ncid, call.varid);
    if (file != nullptr && !collective && call.direction == GPUIO_READ)
      file->note_read_alone(call.ncid, call.varid);
    const wrapper::LibraryFile alone;
    wrapper::Rounds rounds(file != nullptr ? file->site : alone,
                           {call.direction, collective, false, NC_EIO});
    std::optional<Variable> variable;
    const auto here = [&] {
      // netCDF reads a variable's metadata when it is first asked, which takes all ranks.
      if (collective) GPUIO_REAL(nc_inq_vartype)(call.ncid, call.varid, nullptr);
      wrapper::Indices indices;
      for (const size_t* array : {call.start, call.count}) indices.check(array);
      for (const ptrdiff_t* array : {call.stride, call.imap}) indices.check(array);
      return wrapper::on_device(call.data) &&
             !passes_down(call, variable.emplace(call.ncid, call.varid), file);
    };
    if (!rounds.needed(here)) return as_given();

    // Ranks with host memory are staged too: netCDF makes many collective calls of one varm call.
    std::optional<Transfer> transfer;
    int status = NC_NOERR;
    const auto plan = [&] {
      if (!variable) variable.emplace(call.ncid, call.varid);
      transfer.emplace(call, *variable, file, collective).add_pieces(rounds);
    };
    rounds.run(plan, [&](const wrapper::Round& round) -> std::optional<Failure> {
      status = wrapper::worse(status,
                              round.count > 0 ? transfer->move(*round.pieces) : transfer->join());
      return wrapper::moved(status) ? std::nullopt : std::optional(failure_of(status));
    });
    return status;
  });
}

}  // namespace gpuio::netcdf
