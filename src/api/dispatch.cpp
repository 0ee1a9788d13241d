#include "api/dispatch.hpp"

#include "api/lifetime.hpp"
#include "api/request.hpp"
#include "collective/manners.hpp"
#include "independent/pointer_claim.hpp"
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

// Whether the MPI would get the call wrong even on host memory.
bool needs_gpuio(File& file) {
  return file.substitute().shrinks() || file.backlog().in_use() || has_stream_order(file) ||
         file.incomplete;
}

// Zero for a call that is not valid.
Bytes size_of(const gpuio_access& access) {
  MPI_Count size = 0;
  Bytes bytes = 0;
  if (access.count > 0 && access.type != MPI_DATATYPE_NULL) PMPI_Type_size_x(access.type, &size);
  return __builtin_mul_overflow(size, access.count, &bytes) ? 0 : bytes;
}

// Whether it would move host memory as fast as we do. It may not sieve a write, and it runs a
// nonblocking call with gaps before it returns.
bool suits_mpi(File& file, const gpuio_access& access) {
  if (access.position == GPUIO_AT_POINTER) {
    const std::lock_guard lock(file.pointer().mutex);
    if (file.pointer().followed && file.pointer().known) return false;
  }
  const SubstituteView& view = file.substitute();
  if (view.mpi_converts()) return true;
  if (access.position != GPUIO_AT_SHARED_POINTER && file.volume().parallel() &&
      size_of(access) >= kDeepCall && !file.setup()->hints.vendor_locks) {
    return false;
  }
  return (access.direction == GPUIO_READ && access.manner == GPUIO_BLOCKING) ||
         (view.plain() && is_gapless(access.type));
}

// It would cost each device call a second query, so the driver is asked only after a host call.
bool plainly_host(const gpuio_access& access) {
  return last_was_host && is_gapless(access.type) && !may_be_on_device(address_of(access.buffer));
}

Started start_independent(File& file, const gpuio_access& access, Classified own) {
  Job job(file, access, own.take());
  const bool shared = access.position == GPUIO_AT_SHARED_POINTER;
  if (shared && (access.manner == GPUIO_BLOCKING || !file.mpi().inside_mpi())) {
    if (access.manner != GPUIO_BLOCKING)
      because("in the foreground: only the MPI can move the shared pointer");
    follow_stream_order(file, job);
    return {run_shared(file, job, false)};
  }
  if (shared && job.etypes() > 0) job.place_at(file.mpi().claim_shared(job.etypes()));
  PointerClaim claim(file, access, job);
  CallKind call;
  call.nonblocking = access.manner != GPUIO_BLOCKING;
  call.can_end_later = call.nonblocking && (mpi_polls_requests() || mpi_is_threaded());
  Started started = defer_or_start(file, job, call);
  claim.keep();
  return started;
}

// If nothing can complete a request later, the ranks cannot wait for each other.
Started start_apart(File& file, const gpuio_access& access, Classified own) {
  file.pending().votes_at_sync = true;
  std::optional<Failure> failure;
  Started started;
  attempt(failure, [&] { started = start_independent(file, access, std::move(own)); });
  if (!failure) return started;
  file.pending().note_unshared(*failure);
  throw Failure(*failure);
}

std::optional<Started> start(File& file, const gpuio_access& access) {
  const Team& team = file.team();
  // No rank can know what memory another has, so all join in a collective.
  const bool joins = access.collective != 0 && (team.size() > 1 || team.isolated());
  const bool needed = needs_gpuio(file);
  const bool may_pass = !joins && !needed && suits_mpi(file, access);
  const bool any_driver = any_driver_loaded();
  if (may_pass && (!any_driver || plainly_host(access))) return std::nullopt;

  Classified own = classify(access);
  last_was_host = !own.staged;
  own.staged = own.staged || needed;
  if (!joins && !own.staged && (may_pass || own.failure)) return std::nullopt;
  attempt(own.failure, [&] {
    file.backlog().check();
    if (access.direction == GPUIO_READ) refuse_incomplete(file);
  });
  if (access.collective != 0 && access.manner != GPUIO_NONBLOCKING)
    return run_collective(file, access, std::move(own));
  if (access.collective == 0 || team.size() == 1)
    return start_independent(file, access, std::move(own));
  if (!mpi_polls_requests() && !team.threaded()) return start_apart(file, access, std::move(own));
  return start_collective(file, access, std::move(own));
}

}  // namespace

std::optional<Started> dispatch(File& file, const gpuio_access& access) {
  auto started = start(file, access);
  if (!started && access.direction == GPUIO_WRITE &&
      (access.manner == GPUIO_NONBLOCKING || !is_coherent(file.volume().system)))
    file.mpi().note_write();
  if (!started && Statistics::current() != nullptr) count(Path::host, size_of(access));
  if (!started && access.position == GPUIO_AT_POINTER) {
    const std::lock_guard lock(file.pointer().mutex);
    file.pointer().known.reset();
  }
  return started;
}

}  // namespace gpuio
