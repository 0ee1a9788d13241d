#include "api/dispatch.hpp"

#include "api/request.hpp"
#include "file/thread_order.hpp"
#include "independent/pointer_claim.hpp"
#include "independent/small.hpp"
#include "support/timed.hpp"
#include "writebehind/write_behind.hpp"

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

// Whether we must run a call on host memory too.
bool takes_host_call(File& file, const gpuio_access& access) {
  if (file.substitute().shrinks() || file.backlog().in_use()) return true;
  if (access.position == GPUIO_AT_POINTER) {
    const std::lock_guard lock(file.pointer().mutex);
    if (file.pointer().followed && file.pointer().known) return true;
  }
  // The MPI would rewrite the holes of the view, and its lock does not keep our own threads out.
  return access.collective == 0 && access.direction == GPUIO_WRITE && file.pending().has_writes() &&
         !file.setup()->view.contiguous();
}

Started start_alone(File& file, const gpuio_access& access, Classified own) {
  Job job(file, access, own.take(access));
  const bool shared = access.position == GPUIO_AT_SHARED_POINTER;
  if (shared && (access.manner == GPUIO_BLOCKING || !file.mpi().inside_mpi())) {
    if (access.manner != GPUIO_BLOCKING)
      because("in the foreground: only the MPI can move the shared pointer");
    follow_stream_order(file, job);
    return {run_shared(file, job, false)};
  }
  if (shared && job.etypes() > 0) job.place_at(file.mpi().claim_shared(job.etypes()));
  PointerClaim claim(file, access, job);
  if (job.all().stored() == 0) return {};
  Manner manner;
  manner.nonblocking = access.manner != GPUIO_BLOCKING;
  manner.can_end_later = manner.nonblocking && completion() != Completion::nobody;
  if (const auto deferred = defer(file, job, manner)) return claim.keep(), *deferred;
  wait_for_backlog(file, job);
  const Route route = route_for(file, job, manner);
  Started started;
  if (route.background) {
    Fences fences = take_fences(file, job);
    started.later =
        std::make_shared<BackgroundTransfer>(file, std::move(job), route, std::move(fences));
    file.pending().add(started.later, {access.direction == GPUIO_WRITE, false, false});
    Engine::submit(started.later);
  } else {
    follow_stream_order(file, job);
    started.moved = run_alone(file, job, route);
  }
  claim.keep();
  return started;
}

std::optional<Started> start(File& file, const gpuio_access& access) {
  Classified own = any_driver_loaded() ? classify(access) : Classified();
  last_was_host = !own.staged;
  own.staged = own.staged || takes_host_call(file, access);
  attempt(own.failure, [&] { file.backlog().check(); });
  if (access.collective == 0)
    return own.staged ? std::optional(start_alone(file, access, std::move(own))) : std::nullopt;
  if (access.manner != GPUIO_NONBLOCKING) return run_collective(file, access, std::move(own));

  // No rank can know whether another has device memory, so those with host memory join in.
  if (!own.staged && file.team().size() == 1 && !file.team().isolated()) {
    if (access.direction == GPUIO_WRITE) file.pending().finish_nonblocking_writes();
    return std::nullopt;
  }
  return Started{0, start_collective(file, access, std::move(own), completion())};
}

}  // namespace

// It would cost each device call a second query, so the driver is asked only after a host call.
bool plainly_host(const void* buffer, MPI_Datatype type) {
  if (File::any_counted() || Pending::any_has_writes() || Backlog::any_in_use() ||
      SubstituteView::any_shrinks())
    return false;
  if (!any_driver_loaded()) return true;
  return last_was_host && gapless_size(type) > 0 && !may_be_on_device(address_of(buffer));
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
      element_size > 0 && access.collective == 0 && access.manner == GPUIO_BLOCKING &&
      !last_was_host && stream_order_of(&file).api.empty() && !file.backlog().in_use()) {
    if (const auto moved = run_small(file, access, element_size)) return Started{*moved};
  }
  auto started = start(file, access);
  if (!started && access.position == GPUIO_AT_POINTER) {
    const std::lock_guard lock(file.pointer().mutex);
    file.pointer().known.reset();
  }
  return started;
}

}  // namespace gpuio
