#include "api/request.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <map>

#include "support/must_allocate.hpp"
#include "support/threads.hpp"

namespace gpuio {
namespace {

using Poll = int(void* state, MPI_Status* status);
using Wait = int(int count, void** states, double timeout, MPI_Status* status);
using StartPolled = int (*)(MPI_Grequest_query_function*, MPI_Grequest_free_function*,
                            MPI_Grequest_cancel_function*, Poll*, Wait*, void* state, MPI_Request*);

StartPolled start_polled() {
  // MPICH's library for the standard ABI has only the second name.
  static void* const profiled = dlsym(RTLD_DEFAULT, "PMPIX_Grequest_start");
  static void* const function = profiled ? profiled : dlsym(RTLD_DEFAULT, "MPIX_Grequest_start");
  return reinterpret_cast<StartPolled>(function);
}

struct Request {
  Request(const MpiFile& of, Started how) : file(of), started(std::move(how)) {}

  MpiFile file;  // Open for as long as a failure has not been reported.
  Started started;
  MPI_Request handle = MPI_REQUEST_NULL;
  bool polled = false;
  std::atomic<bool> completed{false};
  std::atomic<int> error{MPI_SUCCESS};
};

// The MPI holds one of these, since it may free a request while another thread polls it.
using Shared = std::shared_ptr<Request>;
const Shared& shared_of(void* state) { return *static_cast<Shared*>(state); }

struct Known {
  std::mutex mutex;
  std::map<MPI_Request, Shared> by_handle;  // Until the MPI frees them.
  std::atomic<bool> any{false};
  std::vector<Shared> abandoned;  // Freed before they were complete.
};

// The MPI would raise a request's failure on the world, and lose its class. So under one of our
// wrappers it is told of success, and the status carries the failure.
thread_local int* caught = nullptr;
constexpr int kFailedSource = -0x67707569;

void complete(Request& request) {
  if (!request.completed.exchange(true)) PMPI_Grequest_complete(request.handle);
}

Shared find(MPI_Request handle) {
  auto& known = immortal<Known>();
  const std::lock_guard lock(known.mutex);
  const auto found = known.by_handle.find(handle);
  return found == known.by_handle.end() ? nullptr : found->second;
}

int on_query(void* state, MPI_Status* status) {
  Request& request = *shared_of(state);
  const auto& [moved, operation] = request.started;
  const Failure* failure =
      operation && operation->outcome().failure ? &*operation->outcome().failure : nullptr;
  *status = {};
  set_count(*status, failure ? 0 : operation ? operation->outcome().moved : moved);
  if (failure == nullptr) return MPI_SUCCESS;
  if (request.error == MPI_SUCCESS) request.error = failure->code();
  const int error = request.error;
  if (operation->claim_report() && !failure->reported()) request.file.report(error);
  if (caught != nullptr) {
    status->MPI_SOURCE = kFailedSource;
    status->MPI_TAG = *caught = error;
    return MPI_SUCCESS;
  }
  std::optional<Failure> ignored;
  if (!request.file.inside_mpi()) attempt(ignored, [&] { warn_once(failure->message()); });
  return failure_given_to_mpi() = status->MPI_ERROR = error;
}

int on_free(void* state) {
  Request& request = *shared_of(state);
  {
    auto& known = immortal<Known>();
    const std::lock_guard lock(known.mutex);
    const auto found = known.by_handle.find(request.handle);
    if (found != known.by_handle.end() && found->second.get() == &request)
      known.by_handle.erase(found);
    known.any = !known.by_handle.empty();
    // Its own poll will never come, and MPICH may hold its lock here. The file still knows the
    // operation, and any failure of it.
    if (request.polled && !request.completed)
      must_allocate([&] { known.abandoned.push_back(shared_of(state)); });
  }
  delete static_cast<Shared*>(state);
  return MPI_SUCCESS;
}

int on_cancel(void* /*state*/, int /*complete*/) { return MPI_SUCCESS; }

// The threads that do the work may need this core.
void poll(Request& request) {
  const Operation& operation = *request.started.later;
  if (!operation.complete() && !Engine::progress()) sched_yield();
  if (operation.complete()) complete(request);
}

void wait(Request& request) {
  request.started.later->wait();
  complete(request);
}

int on_poll(void* state, MPI_Status* /*status*/) {
  poll(*Shared(shared_of(state)));
  return MPI_SUCCESS;
}

int on_wait(int count, void** states, double /*timeout*/, MPI_Status* /*status*/) {
  for (int i = 0; i < count; ++i) wait(*Shared(shared_of(states[i])));
  return MPI_SUCCESS;
}

// Returns whether any of the requests is ours.
bool attend(const gpuio_completion& call) {
  bool any = false;
  for (int i = 0; i < call.count && call.requests != nullptr; ++i) {
    const Shared request = find(call.requests[i]);
    if (!request) continue;
    if (call.waits_for_all == 0) return poll(*request), true;
    wait(*request);
    any = true;
  }
  return any;
}

}  // namespace

void set_count(MPI_Status& status, Bytes moved) {
  PMPI_Status_set_elements_x(&status, MPI_BYTE, moved);
  PMPI_Status_set_cancelled(&status, 0);
}

bool mpi_polls_requests() { return start_polled() != nullptr; }

int& failure_given_to_mpi() {
  thread_local int error = MPI_SUCCESS;
  return error;
}

void release_abandoned_requests() {
  auto& known = immortal<Known>();
  std::unique_lock lock(known.mutex);
  const std::vector<Shared> abandoned = std::exchange(known.abandoned, {});
  lock.unlock();
  for (const Shared& request : abandoned) complete(*request);
}

MPI_Request request_for(const File& file, const Started& started) {
  release_abandoned_requests();
  const Operation::Pointer& later = started.later;
  const Shared request =
      must_allocate([&] { return std::make_shared<Request>(file.mpi(), started); });
  const bool by_engine =
      later && !later->needs_caller() && mpi_is_threaded() && Engine::has_thread();
  request->polled = later && !by_engine && mpi_polls_requests();
  auto state = must_allocate([&] { return std::make_unique<Shared>(request); });
  check_mpi(request->polled
                ? start_polled()(on_query, on_free, on_cancel, on_poll, on_wait, state.get(),
                                 &request->handle)
                : PMPI_Grequest_start(on_query, on_free, on_cancel, state.get(), &request->handle));
  static_cast<void>(state.release());
  if (!later) return complete(*request), request->handle;
  {
    auto& known = immortal<Known>();
    const std::lock_guard lock(known.mutex);
    must_allocate([&] { known.by_handle[request->handle] = request; });
    known.any = true;
  }
  if (by_engine) {
    later->when_complete(
        must_allocate([&] { return std::function<void()>([request] { complete(*request); }); }));
    // No wrapper will make a wait do the work.
    if (file.mpi().inside_mpi()) Doorbell::ring();
  } else if (!request->polled) {
    wait(*request);
  }
  return request->handle;
}

int complete_requests(const gpuio_completion& call, FunctionRef<int()> next) {
  if (!immortal<Known>().any || !attend(call)) return next();
  int error = MPI_SUCCESS;
  int* const outer = std::exchange(caught, &error);
  const int code = next();
  caught = outer;
  if (error == MPI_SUCCESS) return code;
  // Every MPI gives MPI_STATUSES_IGNORE the same value.
  const bool ignored = call.statuses == MPI_STATUS_IGNORE;
  const int filled = ignored ? 0 : call.filled != nullptr ? *call.filled : 1;
  for (MPI_Status* status = call.statuses; status != call.statuses + filled; ++status) {
    if (status->MPI_SOURCE == kFailedSource) {
      status->MPI_ERROR = std::exchange(status->MPI_TAG, 0);
      status->MPI_SOURCE = 0;
    } else if (code == MPI_SUCCESS) {
      status->MPI_ERROR = MPI_SUCCESS;
    }
  }
  return call.filled != nullptr ? MPI_ERR_IN_STATUS : error;
}

}  // namespace gpuio
