#include "api/request.hpp"

#include <map>

#include "api/polling.hpp"
#include "support/must_allocate.hpp"
#include "support/threads.hpp"

namespace gpuio {
namespace {

struct Request {
  MPI_Request handle = MPI_REQUEST_NULL;
  Operation::Pointer operation;
  Bytes moved = 0;  // Without an operation.
  MpiFile file;     // Open for as long as a failure has not been reported.
  std::atomic<bool> completed{false};

  std::mutex mutex;  // For the rest.
  std::optional<int> error;
  Clock::time_point polled;
  int close_polls = 0;
  Backoff backoff;

  explicit Request(const MpiFile& of) : file(of) {}
  bool finished() const { return !operation || operation->finished(); }
};

// The MPI holds one of these, since it may free a request while another thread polls it.
using Shared = std::shared_ptr<Request>;
const Shared& shared_of(void* state) { return *static_cast<Shared*>(state); }

struct Known {
  std::mutex mutex;
  std::map<MPI_Request, Shared> by_handle;  // Until the MPI frees them.
  std::vector<Shared> abandoned;            // Freed before they were complete.
};

bool complete(Request& request) {
  if (request.completed.exchange(true)) return false;
  PMPI_Grequest_complete(request.handle);
  return true;
}

// The application is about to learn how a finished request has ended.
int error_of(Request& request) {
  if (!request.operation || !request.operation->outcome().failure) return MPI_SUCCESS;
  const Failure& failure = *request.operation->outcome().failure;
  std::unique_lock lock(request.mutex);
  if (!request.error) request.error = failure.code();
  const int error = *request.error;
  lock.unlock();
  if (request.operation->claim_report() && !failure.reported()) request.file.report(error);
  return error;
}

int on_query(void* state, MPI_Status* status) {
  Request& request = *shared_of(state);
  const int error = error_of(request);
  const Outcome* outcome = request.operation ? &request.operation->outcome() : nullptr;
  *status = {};
  set_count(*status, error != MPI_SUCCESS ? 0 : outcome ? outcome->moved : request.moved);
  status->MPI_ERROR = error;
  // MPICH replaces this code by one that has lost the class and the cause.
  std::optional<Failure> ignored;
  if (error != MPI_SUCCESS) attempt(ignored, [&] { warn_once(outcome->failure->message()); });
  return error;
}

int on_free(void* state) {
  Request& request = *shared_of(state);
  {
    auto& known = immortal<Known>();
    const std::lock_guard lock(known.mutex);
    const auto found = known.by_handle.find(request.handle);
    const bool polled = found != known.by_handle.end() && found->second.get() == &request;
    if (polled) known.by_handle.erase(found);
    // Its own poll will never come, and MPICH may hold its lock here. The file still knows the
    // operation, and any failure of it.
    if (polled && !request.completed)
      must_allocate([&] { known.abandoned.push_back(shared_of(state)); });
  }
  delete static_cast<Shared*>(state);
  return MPI_SUCCESS;
}

int on_cancel(void* /*state*/, int /*complete*/) { return MPI_SUCCESS; }

// MPICH does not say whether a poll is a test or a wait. Those that follow each other closely are a
// wait, which may as well do the work, and must leave its core to the threads that do.
bool poll(Request& request) {
  constexpr std::chrono::microseconds kClosely{50};
  constexpr int kFewest = 3;
  std::unique_lock lock(request.mutex, std::try_to_lock);
  if (!lock || request.finished()) return request.finished();
  request.close_polls = Clock::now() - request.polled < kClosely ? request.close_polls + 1 : 0;
  const bool waiting = request.close_polls >= kFewest;
  request.close_polls = std::min(request.close_polls, kFewest);
  const bool progress = request.operation->attend(waiting);
  if (request.finished()) return true;
  // MPI_Wait only polls a generalized request, and messages must not stand still meanwhile.
  poke_mpi();
  if (waiting) request.backoff.pause_unless(progress);
  request.polled = Clock::now();
  return false;
}

int on_poll(void* state, MPI_Status* /*status*/) {
  const Shared request = shared_of(state);
  if (!poll(*request) || !complete(*request) || !request->operation->outcome().failure)
    return MPI_SUCCESS;
  // An error from here keeps its class and its cause, but ends the call without saying whose it is.
  // With several requests that matters more, so it is left to the query.
  return polls_one_request(__builtin_return_address(0)) ? error_of(*request) : MPI_SUCCESS;
}

// Only MPI_Waitall calls this, and it reports errors from the query, request by request.
int on_wait(int count, void** states, double /*timeout*/, MPI_Status* /*status*/) {
  for (int i = 0; i < count; ++i) {
    const Shared request = shared_of(states[i]);
    request->operation->wait();
    complete(*request);
  }
  return MPI_SUCCESS;
}

}  // namespace

void set_count(MPI_Status& status, Bytes moved) {
  PMPI_Status_set_elements_x(&status, MPI_BYTE, moved);
  PMPI_Status_set_cancelled(&status, 0);
}

Completion completion() {
  if (start_polled() != nullptr) return Completion::poll;
  return mpi_is_threaded() ? Completion::another_thread : Completion::nobody;
}

void release_abandoned_requests() {
  auto& known = immortal<Known>();
  std::unique_lock lock(known.mutex);
  const std::vector<Shared> abandoned = std::exchange(known.abandoned, {});
  lock.unlock();
  for (const Shared& request : abandoned) complete(*request);
}

MPI_Request request_for(const File& file, const Operation::Pointer& later, Bytes moved) {
  release_abandoned_requests();
  const Shared request = must_allocate([&] { return std::make_shared<Request>(file.mpi()); });
  request->operation = later;
  request->moved = moved;
  auto state = must_allocate([&] { return std::make_unique<Shared>(request); });
  const bool polled = later && completion() == Completion::poll;
  check_mpi(polled
                ? start_polled()(on_query, on_free, on_cancel, on_poll, on_wait, state.get(),
                                 &request->handle)
                : PMPI_Grequest_start(on_query, on_free, on_cancel, state.get(), &request->handle));
  static_cast<void>(state.release());
  MPI_Request handle = request->handle;
  if (polled) {
    auto& known = immortal<Known>();
    const std::lock_guard lock(known.mutex);
    must_allocate([&] { known.by_handle[handle] = request; });
  } else if (later && Engine::has_thread()) {
    later->when_finished(
        must_allocate([&] { return std::function<void()>([request] { complete(*request); }); }));
  } else {
    if (later) later->wait();
    complete(*request);
  }
  return handle;
}

void poll_request(MPI_Request handle) {
  auto& known = immortal<Known>();
  std::unique_lock lock(known.mutex);
  const auto found = known.by_handle.find(handle);
  if (found == known.by_handle.end()) return;
  const Shared request = found->second;
  lock.unlock();
  if (poll(*request)) complete(*request);
}

}  // namespace gpuio
