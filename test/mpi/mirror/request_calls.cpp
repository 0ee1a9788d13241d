// Every call through which a program can learn that a request is complete.
#include "mpi/mirror/interpose.h"
#include "mpi/mirror/pending.h"

namespace mirror {
namespace {

using Requests = Pending<MPI_Request>;

// The mirrors are taken out first: once the MPI frees a request, another thread may get its handle.
template <class Next>
int completing(int count, MPI_Request* requests, Next next) {
  std::vector<std::unique_ptr<Mirror>> mirrors;
  for (int i = 0; requests && i < count; ++i) mirrors.push_back(Requests::take(requests[i]));
  const int error = next();
  for (size_t i = 0; i < mirrors.size(); ++i) {
    if (!mirrors[i]) continue;
    if (requests[i] == MPI_REQUEST_NULL) {
      mirrors[i]->finish();
    } else {
      Requests::put(requests[i], std::move(mirrors[i]));
    }
  }
  return error;
}

template <class Next>
int get_status(Next next, MPI_Request request, int* complete, MPI_Status* status) {
  const int error = next(request, complete, status);
  if (error != MPI_SUCCESS || *complete == 0) return error;
  if (const auto mirror = Requests::take(request)) mirror->finish();
  return error;
}

// Nothing would say later when the mirror can go. Only independent I/O may be freed, so this waits
// for no peer.
template <class Next>
int free_request(Next next, MPI_Request* request) {
  const auto mirror = request ? Requests::take(*request) : nullptr;
  if (!mirror) return next(request);
  const int error = PMPI_Wait(request, MPI_STATUS_IGNORE);
  mirror->finish();
  return error;
}

}  // namespace
}  // namespace mirror

#define COMPLETING(name, count, parameters, arguments) \
  MIRROR_DEFINE(name, parameters, arguments,           \
                mirror::completing(count, requests, [&] { return next arguments; }))

COMPLETING(Wait, 1, (MPI_Request * requests, MPI_Status* status), (requests, status))
COMPLETING(Test, 1, (MPI_Request * requests, int* flag, MPI_Status* status),
           (requests, flag, status))
COMPLETING(Waitall, count, (int count, MPI_Request* requests, MPI_Status* statuses),
           (count, requests, statuses))
COMPLETING(Testall, count, (int count, MPI_Request* requests, int* flag, MPI_Status* statuses),
           (count, requests, flag, statuses))
COMPLETING(Waitany, count, (int count, MPI_Request* requests, int* index, MPI_Status* status),
           (count, requests, index, status))
COMPLETING(Testany, count,
           (int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status),
           (count, requests, index, flag, status))
COMPLETING(Waitsome, count,
           (int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses),
           (count, requests, done, indices, statuses))
COMPLETING(Testsome, count,
           (int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses),
           (count, requests, done, indices, statuses))

MIRROR_DEFINE(Request_get_status, (MPI_Request request, int* flag, MPI_Status* status),
              (request, flag, status), mirror::get_status(next, request, flag, status))
MIRROR_DEFINE(Request_free, (MPI_Request * request), (request), mirror::free_request(next, request))
