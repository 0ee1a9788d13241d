#include "core/dispatch.hpp"

#include "collective/collective.hpp"
#include "pipeline/independent.hpp"
#include "pipeline/pointer_claim.hpp"
#include "request/nonblocking_collective.hpp"
#include "request/request.hpp"

namespace gpuio {
namespace {

Classified classify(const gpuio_access& access) {
  Classified result;
  // The MPI refuses such arguments before it touches the buffer.
  if (access.count <= 0 || access.type == MPI_DATATYPE_NULL || !any_driver_loaded()) return result;
  attempt(result.failure,
          [&] { result.memory = Memory::of(access.buffer, access.count, access.type); });
  if (result.memory) {
    result.on_device = result.memory->buffer.device() != nullptr;
  } else {
    // A datatype beyond gpuio's limits is no reason to refuse a host buffer.
    const int error_class = result.failure->error_class();
    result.on_device = (error_class != MPI_ERR_TYPE && error_class != MPI_ERR_COUNT) ||
                       access.buffer == MPI_BOTTOM || locate(address_of(access.buffer)).has_value();
  }
  return result;
}

Bytes run_alone(File& file, const gpuio_access& access, Classified own) {
  if (own.failure) throw Failure(*own.failure);
  Job job(file, access, std::move(*own.memory));
  if (access.position == GPUIO_AT_SHARED_POINTER) return run_shared(file, job, false);
  PointerClaim claim(file, access, job);
  const Bytes moved = run_independent(file, job);
  claim.keep();
  return moved;
}

}  // namespace

std::optional<Started> dispatch(File& file, const gpuio_access& access) {
  Classified own = classify(access);
  if (access.collective != 0 && access.nonblocking == 0) {
    const auto moved = run_collective(file, access, std::move(own));
    return moved ? std::optional(Started{*moved}) : std::nullopt;
  }
  if (access.collective != 0 && requests_are_polled()) {
    if (!own.on_device) return std::nullopt;
    return Started{0, start_collective(file, access, std::move(own))};
  }
  if (own.on_device) return Started{run_alone(file, access, std::move(own))};
  if (access.collective == 0 || file.group().size() == 1) return std::nullopt;

  // Nothing would deliver a staged read here, so ranks with device memory keep out of the MPI's
  // nonblocking collective. No rank can know whether there are any, so all keep out.
  gpuio_access independent = access;
  independent.collective = 0;
  return Started{0, file.mpi().start(independent)};
}

}  // namespace gpuio
