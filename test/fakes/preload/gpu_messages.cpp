#include "fakes/preload/gpu_messages.h"

#include <mpi.h>

#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include "fakes/preload/device_pointer.h"
#include "fakes/preload/interpose.h"
#include "mpi/gpu/library.h"

namespace {

struct Staged {
  std::vector<char> bytes;
  void* destination;  // Null for a send.
};

// MPICH gives one handle to all the sends that complete at once.
thread_local std::multimap<MPI_Request, Staged> staged;
thread_local uint64_t delivered = 0;

const SoftgpuControl& driver() {
  static const SoftgpuControl* const control = [] {
    const char* name = std::getenv("ZE_ENABLE_ALT_DRIVERS");
    void* library = dlopen(name ? name : "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return suite::control_of(library ? library : dlopen("libamdhip64.so", RTLD_NOW | RTLD_NOLOAD));
  }();
  return *control;
}

}  // namespace

extern "C" {

int PMPI_Isend(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request) {
  PRELOAD_NEXT(PMPI_Isend);
  if (type != MPI_BYTE || !is_device_pointer(data, count))
    return next(data, count, type, peer, tag, comm, request);
  Staged send{std::vector<char>(count), nullptr};
  if (driver().peek(send.bytes.data(), data, count) != 0) return MPI_ERR_BUFFER;
  const int code = next(send.bytes.data(), count, type, peer, tag, comm, request);
  staged.emplace(*request, std::move(send));
  return code;
}

int PMPI_Irecv(void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request) {
  PRELOAD_NEXT(PMPI_Irecv);
  if (type != MPI_BYTE || !is_device_pointer(data, count))
    return next(data, count, type, peer, tag, comm, request);
  Staged receive{std::vector<char>(count), data};
  const int code = next(receive.bytes.data(), count, type, peer, tag, comm, request);
  staged.emplace(*request, std::move(receive));
  return code;
}

int PMPI_Test(MPI_Request* request, int* done, MPI_Status* status) {
  PRELOAD_NEXT(PMPI_Test);
  const auto found = staged.find(*request);
  if (found == staged.end()) return next(request, done, status);
  MPI_Status own{};
  if (status == MPI_STATUS_IGNORE) status = &own;
  const int code = next(request, done, status);
  if (code != MPI_SUCCESS || *done == 0) return code;
  const Staged message = std::move(staged.extract(found).mapped());
  int received = 0;
  if (message.destination) PMPI_Get_count(status, MPI_BYTE, &received);
  if (received > 0 && driver().poke(message.destination, message.bytes.data(), received) != 0)
    return MPI_ERR_BUFFER;
  delivered += received;
  return MPI_SUCCESS;
}

uint64_t gpu_messages_delivered() { return delivered; }
}
