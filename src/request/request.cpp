#include "request/request.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <vector>

#include "support/immortal.hpp"

namespace gpuio {
namespace {

using Poll = int(void*, MPI_Status*);
using Wait = int(int, void**, double, MPI_Status*);
using StartPolled = int (*)(MPI_Grequest_query_function*, MPI_Grequest_free_function*,
                            MPI_Grequest_cancel_function*, Poll*, Wait*, void*, MPI_Request*);

StartPolled start_polled() {
  static const auto function =
      reinterpret_cast<StartPolled>(dlsym(RTLD_DEFAULT, "PMPIX_Grequest_start"));
  return function;
}

struct Request {
  MPI_Request handle = MPI_REQUEST_NULL;
  MPI_Status status{};
  int error = MPI_SUCCESS;
  std::string cause;

  const File* file = nullptr;
  std::mutex advancing;
  std::unique_ptr<Operation> operation;
  std::atomic<bool> finished{false};   // The work is over, and the fields above are final.
  std::atomic<bool> completed{false};  // The MPI has been told.
  std::atomic<bool> freed{false};
};

// The MPI holds one of these, since it may free a request whose work goes on.
using Shared = std::shared_ptr<Request>;
Request& request_of(void* state) { return **static_cast<Shared*>(state); }

struct Running {
  std::mutex mutex;
  std::list<Shared> requests;

  std::vector<Shared> snapshot() {
    const std::lock_guard lock(mutex);
    return {requests.begin(), requests.end()};
  }
};

bool complete(Request& request) {
  if (request.completed.exchange(true)) return false;
  PMPI_Grequest_complete(request.handle);
  return true;
}

void advance(const Shared& shared) {
  Request& request = *shared;
  std::unique_lock lock(request.advancing, std::try_to_lock);
  if (!lock || !request.operation) return;
  const std::optional<Outcome> outcome = request.operation->advance();
  if (!outcome) return;
  request.operation.reset();
  set_count(request.status, outcome->failure ? 0 : outcome->moved);
  if (outcome->failure) {
    request.error = outcome->failure->code();
    request.cause = outcome->failure->message();
  }
  const MpiFile file = request.file->mpi();
  request.finished = true;
  lock.unlock();
  {
    auto& running = immortal<Running>();
    const std::lock_guard running_lock(running.mutex);
    running.requests.remove(shared);
  }
  if (request.error != MPI_SUCCESS && request.freed)
    warn_once("a freed request has failed: " + request.cause);
  // A failed request is completed by its own poll, which is how its error reaches the wait.
  if (request.error == MPI_SUCCESS || request.freed) complete(request);
  if (outcome->failure && !outcome->failure->reported()) file.report(request.error);
}

// A peer may be waiting for another file's collective than the one that we wait for. Within a file
// they go one at a time: each step of ROMIO's starts a collective on the file's communicator, and
// all ranks must start those in the same order.
void advance_all() {
  std::vector<const File*> busy;
  for (const Shared& request : immortal<Running>().snapshot()) {
    if (std::count(busy.begin(), busy.end(), request->file) != 0) continue;
    advance(request);
    if (!request->finished) busy.push_back(request->file);
  }
}

int on_query(void* state, MPI_Status* status) {
  const Request& request = request_of(state);
  *status = request.status;
  status->MPI_ERROR = request.error;
  // MPICH replaces this code by one that has lost the class and the cause.
  if (request.error != MPI_SUCCESS) warn_once(request.cause);
  return request.error;
}

int on_free(void* state) {
  request_of(state).freed = true;
  delete static_cast<Shared*>(state);
  return MPI_SUCCESS;
}

int on_cancel(void* /*state*/, int /*complete*/) { return MPI_SUCCESS; }

int on_poll(void* state, MPI_Status* /*status*/) {
  Request& request = request_of(state);
  advance_all();
  return request.finished && complete(request) ? request.error : MPI_SUCCESS;
}

// Only MPI_Waitall calls this, and it reports errors from the query, request by request.
int on_wait(int count, void** states, double /*timeout*/, MPI_Status* /*status*/) {
  for (int i = 0; i < count; ++i) {
    Request& request = request_of(states[i]);
    while (!request.finished) advance_all();
    complete(request);
  }
  return MPI_SUCCESS;
}

}  // namespace

void set_count(MPI_Status& status, Bytes moved) {
  PMPI_Status_set_elements_x(&status, MPI_BYTE, moved);
  PMPI_Status_set_cancelled(&status, 0);
}

MPI_Request finished_request(Bytes moved) {
  auto state = std::make_unique<Shared>(std::make_shared<Request>());
  set_count((*state)->status, moved);
  MPI_Request handle = MPI_REQUEST_NULL;
  check_mpi(PMPI_Grequest_start(on_query, on_free, on_cancel, state.get(), &handle));
  static_cast<void>(state.release());
  check_mpi(PMPI_Grequest_complete(handle));
  return handle;
}

bool requests_are_polled() { return start_polled() != nullptr; }

MPI_Request polled_request(File& file, std::unique_ptr<Operation> operation) {
  const auto request = std::make_shared<Request>();
  request->file = &file;
  request->operation = std::move(operation);
  auto state = std::make_unique<Shared>(request);
  check_mpi(start_polled()(on_query, on_free, on_cancel, on_poll, on_wait, state.get(),
                           &request->handle));
  static_cast<void>(state.release());
  auto& running = immortal<Running>();
  const std::lock_guard lock(running.mutex);
  running.requests.push_back(request);
  return request->handle;
}

void drain(const File* file) {
  for (const Shared& request : immortal<Running>().snapshot()) {
    while ((file == nullptr || request->file == file) && !request->finished) advance_all();
  }
}

}  // namespace gpuio
