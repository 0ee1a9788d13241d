#include "fakes/preload/message_spy.h"

#include <mpi.h>

#include <utility>

#include "fakes/preload/device_pointer.h"
#include "fakes/preload/interpose.h"

namespace {

thread_local MessageSpyReport report;

void note(const void* caller, const void* data, int count, MPI_Datatype type) {
  if (type != MPI_BYTE || !is_in_gpuio(caller)) return;
  ++report.messages;
  if (is_device_pointer(data, count)) report.device_bytes += count;
}

}  // namespace

extern "C" {

int PMPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request) {
  PRELOAD_NEXT(PMPI_Isend);
  note(__builtin_return_address(0), data, count, type);
  return next(data, count, type, peer, tag, comm, request);
}

int PMPI_Irecv(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request) {
  PRELOAD_NEXT(PMPI_Irecv);
  note(__builtin_return_address(0), data, count, type);
  return next(data, count, type, peer, tag, comm, request);
}

MessageSpyReport message_spy_report() { return std::exchange(report, {}); }
}
