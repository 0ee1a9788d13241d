#include "core/dispatch.hpp"

#include "collective/collective.hpp"
#include "pipeline/independent.hpp"
#include "pipeline/pointer_claim.hpp"
#include "pipeline/small.hpp"
#include "request/background.hpp"
#include "request/nonblocking_collective.hpp"
#include "request/request.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

thread_local bool last_was_host = false;

Classified classify(const gpuio_access& access) {
  const Timed timed(Phase::classify);
  Classified result;
  attempt(result.failure,
          [&] { result.memory = Memory::of(access.buffer, access.count, access.type); });
  if (result.memory && result.memory->buffer.layout().size() > 0) {
    result.staged = result.memory->buffer.device() != nullptr;
    return result;
  }
  // With no bytes to go by, the pointer decides who answers for an empty or invalid call.
  const int error_class = result.failure ? result.failure->error_class() : MPI_SUCCESS;
  const bool bad_arguments = error_class == MPI_ERR_TYPE || error_class == MPI_ERR_COUNT;
  const bool unknown_reach =
      access.buffer == MPI_BOTTOM && access.count > 0 && access.type != MPI_DATATYPE_NULL;
  result.staged = result.failure && (!bad_arguments || unknown_reach);
  if (!result.staged) {
    std::optional<Failure> ignored;  // The MPI touches no byte in such a call either.
    attempt(ignored, [&] { result.staged = locate(address_of(access.buffer)).has_value(); });
  }
  return result;
}

// This rank's own transfer: over, or still to be started.
struct Alone {
  Bytes moved = 0;
  std::shared_ptr<Transfer> later = nullptr;
};

Alone prepare_alone(File& file, const gpuio_access& access, Classified own) {
  if (own.failure) throw Failure(*own.failure);
  Job job(file, access, std::move(*own.memory));
  const bool later = access.nonblocking != 0 && may_run_in_background(file, job, access.position);
  if (!later) follow_tie(file, job);
  if (access.position == GPUIO_AT_SHARED_POINTER) {
    if (!later) return {run_shared(file, job, false)};
    job.place_at(file.mpi().claim_shared(job.etypes()));
  }
  PointerClaim claim(file, access, job);
  Alone alone = later ? Alone{0, std::make_shared<Transfer>(file, std::move(job))}
                      : Alone{run_independent(file, job)};
  claim.keep();
  return alone;
}

Started start_alone(File& file, const gpuio_access& access, Classified own) {
  const Alone alone = prepare_alone(file, access, std::move(own));
  if (!alone.later) return {alone.moved};
  WorkerRequest request = worker_request(file, alone.later);
  Transfer::start(alone.later, std::move(request.when_done));
  return {0, request.handle};
}

Started start_collective(File& file, const gpuio_access& access, Classified own) {
  Alone alone;
  std::optional<Failure> failure;
  attempt(failure, [&] { alone = prepare_alone(file, access, std::move(own)); });
  MPI_Request request =
      join_empty(file, direction_of(access), alone.later, {alone.moved, std::move(failure)});
  if (alone.later) Transfer::start(alone.later, nullptr);
  return {0, request};
}

}  // namespace

// It would cost each device call a second query, so the driver is asked only after a host call.
bool plainly_host(const void* buffer, MPI_Datatype type) {
  if (File::any_counted()) return false;
  if (!any_driver_loaded()) return true;
  return last_was_host && gapless_size(type) > 0 && !SubstituteView::any_shrinks() &&
         !may_be_on_device(address_of(buffer));
}

void count_host_call(const gpuio_access& access) {
  if (Statistics::current() == nullptr) return;
  MPI_Count size = 0;
  Bytes bytes = 0;
  if (access.count > 0 && access.type != MPI_DATATYPE_NULL) PMPI_Type_size_x(access.type, &size);
  count(Path::host, __builtin_mul_overflow(size, access.count, &bytes) ? 0 : bytes);
}

std::optional<Started> dispatch(File& file, const gpuio_access& access) {
  if (const Bytes element_size = gapless_size(access.type);
      element_size > 0 && access.collective == 0 && access.nonblocking == 0 && !last_was_host &&
      !file.tied()) {
    if (const auto moved = run_small(file, access, element_size)) return Started{*moved};
  }
  const bool gpus = any_driver_loaded();
  Classified own = gpus ? classify(access) : Classified();
  last_was_host = !own.staged;
  if (file.substitute().shrinks()) own.staged = true;
  if (access.collective != 0 && access.direction == GPUIO_WRITE &&
      (access.nonblocking == 0 || !own.staged)) {
    wait_for_background_writes(file);
  }
  if (access.collective != 0 && access.nonblocking == 0) {
    const auto moved = run_collective(file, access, std::move(own));
    return moved ? std::optional(Started{*moved}) : std::nullopt;
  }
  if (access.collective != 0 && requests_are_polled()) {
    // Under external32, ROMIO fails on the null buffer of a rank that has nothing to move.
    const bool idle = own.memory && access.buffer == nullptr && access.count == 0;
    if (!own.staged && !idle) return std::nullopt;
    return start_collective(file, access, std::move(own));
  }
  if (own.staged) return start_alone(file, access, std::move(own));
  if (access.collective == 0 || file.group().size() == 1) return std::nullopt;

  // Nothing would progress an empty collective here, so ranks with device memory keep out of the
  // MPI's. No rank can know whether there are any, so all keep out.
  gpuio_access independent = access;
  independent.collective = 0;
  count_host_call(access);
  return Started{0, file.mpi().start(independent)};
}

}  // namespace gpuio
