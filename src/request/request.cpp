#include "request/request.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "request/polling.hpp"
#include "support/backoff.hpp"
#include "support/immortal.hpp"
#include "support/insist.hpp"

namespace gpuio {
namespace {

using Clock = std::chrono::steady_clock;

struct Request;
// The MPI holds one of these, since it may free a request whose work goes on.
using Shared = std::shared_ptr<Request>;
using List = std::list<Shared>;

struct Request {
  MPI_Request handle = MPI_REQUEST_NULL;
  MPI_Status status{};
  int error = MPI_SUCCESS;
  std::string cause;

  const File* file = nullptr;
  bool collective = false;
  std::mutex advancing;
  std::shared_ptr<Operation> operation;
  std::atomic<bool> finished{false};   // The work is over, and the fields above are final.
  std::atomic<bool> completed{false};  // The MPI has been told.
  std::atomic<bool> freed{false};
  std::atomic<Clock::time_point> polled{};

  // Under the mutex of Lists.
  List* list = nullptr;
  List::iterator place;
};

const Shared& shared_of(void* state) { return *static_cast<Shared*>(state); }

struct Lists {
  // With null, to none.
  void move(Request& request, List* to) {
    List gone;
    const std::lock_guard lock(mutex);
    move_locked(request, to, gone);
  }

  static void move_locked(Request& request, List* to, List& gone) {
    if (request.list == nullptr) return;
    List& target = to != nullptr ? *to : gone;
    target.splice(target.end(), *request.list, request.place);
    request.list = to;
  }

  // The oldest pending collective of each file. With a null file, of all.
  std::vector<Shared> first_collectives(const File* file) {
    return insist([&] {
      std::vector<Shared> found;
      const std::lock_guard lock(mutex);
      for (auto entry = collectives.begin(); entry != collectives.end();) {
        const auto& [owner, list] = *entry;
        if (!list.empty() && (file == nullptr || owner == file)) found.push_back(list.front());
        entry = list.empty() ? collectives.erase(entry) : std::next(entry);
      }
      return found;
    });
  }

  Shared first_collective(const File* file) {
    const std::lock_guard lock(mutex);
    const auto entry = collectives.find(file);
    return entry == collectives.end() || entry->second.empty() ? nullptr : entry->second.front();
  }

  // With a null file, all.
  std::vector<Shared> of(const File* file, std::initializer_list<const List*> lists) {
    return insist([&] {
      std::vector<Shared> found;
      const std::lock_guard lock(mutex);
      for (const List* list : lists) {
        for (const Shared& request : *list) {
          if (file == nullptr || request->file == file) found.push_back(request);
        }
      }
      return found;
    });
  }

  std::mutex mutex;
  std::map<MPI_Request, Shared> by_handle;  // Until the MPI frees them.
  std::unordered_map<const File*, List> collectives;
  List transfers;
  List orphans;  // Transfers whose requests have been freed, so that nothing polls them.
  List failed;   // No wait has returned their errors.
};

Lists& lists() { return immortal<Lists>(); }

bool complete(Request& request) {
  if (request.completed.exchange(true)) return false;
  PMPI_Grequest_complete(request.handle);
  return true;
}

// MPI_Wait only polls a generalized request, and messages must not stand still meanwhile.
void poke_progress(const File& file) {
  constexpr int kUnusedTag = 32767;
  int initialized = 0;  // Not so in a program that uses only sessions.
  int found = 0;
  PMPI_Initialized(&initialized);
  MPI_Comm comm = initialized != 0 ? MPI_COMM_WORLD : file.group().comm();
  if (comm != MPI_COMM_NULL)
    PMPI_Iprobe(MPI_ANY_SOURCE, kUnusedTag, comm, &found, MPI_STATUS_IGNORE);
}

// A drain leaves the error handler to the call that it is in.
enum class Caller { wait, drain };

void advance(const Shared& shared, Caller caller) {
  Request& request = *shared;
  std::unique_lock lock(request.advancing, std::try_to_lock);
  if (!lock || !request.operation) return;
  const std::optional<Outcome> outcome = request.operation->advance();
  if (!outcome) {
    if (caller == Caller::wait) poke_progress(*request.file);
    return;
  }
  request.operation.reset();
  set_count(request.status, outcome->failure ? 0 : outcome->moved);
  if (outcome->failure) {
    request.error = outcome->failure->code();
    request.cause = outcome->failure->message();
  }
  const MpiFile file = request.file->mpi();
  lists().move(request, outcome->failure ? &lists().failed : nullptr);
  request.finished = true;
  lock.unlock();
  // A failed request is completed by its own poll, which is how its error reaches the wait.
  if (!outcome->failure || request.freed) complete(request);
  if (!outcome->failure) return;
  if (request.freed || caller == Caller::drain) {
    std::optional<Failure> ignored;  // The next sync or close returns the error anyway.
    attempt(ignored, [&] { warn_once("a nonblocking transfer has failed: " + request.cause); });
  } else if (!outcome->failure->reported()) {
    file.report(request.error);
  }
}

// A peer may be waiting for another file's collective than the one that we wait for. Within a file
// they go one at a time: each step of ROMIO's starts a collective on the file's communicator, and
// all ranks must start those in the same order.
void advance_collectives(Caller caller) {
  for (Shared request : lists().first_collectives(nullptr)) {
    for (; request; request = lists().first_collective(request->file)) {
      gpuio::advance(request, caller);
      if (!request->finished) break;
    }
  }
}

bool step(const Shared& request, Caller caller) {
  advance_collectives(caller);
  if (!request->collective) advance(request, caller);
  return request->finished;
}

void finish(const Shared& request, Caller caller) {
  for (Backoff backoff; !request->finished && !step(request, caller);) {
    // A collective's steps need this thread, so it never sleeps.
    if (request->collective) backoff = {};
    backoff.pause();
  }
}

// Keeps a program that frees all its requests from piling them up until the close.
void reap_orphans() {
  for (;;) {
    std::unique_lock lock(lists().mutex);
    if (lists().orphans.empty()) return;
    const Shared oldest = lists().orphans.front();
    lock.unlock();
    advance(oldest, Caller::drain);
    if (!oldest->finished) return;
  }
}

// The application is about to learn how the request has ended.
int collect(Request& request) {
  if (request.error != MPI_SUCCESS) lists().move(request, nullptr);
  return request.error;
}

int on_query(void* state, MPI_Status* status) {
  Request& request = *shared_of(state);
  // A worker that completes a request itself leaves the rest to this thread.
  while (!request.finished) advance(shared_of(state), Caller::wait);
  *status = request.status;
  status->MPI_ERROR = request.error;
  // MPICH replaces this code by one that has lost the class and the cause.
  std::optional<Failure> ignored;
  if (request.error != MPI_SUCCESS) attempt(ignored, [&] { warn_once(request.cause); });
  return collect(request);
}

int on_free(void* state) {
  Request& request = *shared_of(state);
  request.freed = true;
  {
    List none;
    const std::lock_guard lock(lists().mutex);
    const auto known = lists().by_handle.find(request.handle);
    if (known != lists().by_handle.end() && known->second.get() == &request)
      lists().by_handle.erase(known);
    if (request.list == &lists().transfers) Lists::move_locked(request, &lists().orphans, none);
  }
  // Its own poll, which would have completed it, will never come.
  if (request.finished) complete(request);
  delete static_cast<Shared*>(state);
  return MPI_SUCCESS;
}

int on_cancel(void* /*state*/, int /*complete*/) { return MPI_SUCCESS; }

int on_poll(void* state, MPI_Status* /*status*/) {
  const Shared request = shared_of(state);
  if (step(request, Caller::wait)) {
    // An error from here keeps its class and its cause, but ends the call without saying whose it
    // is. With several requests that matters more, so it is left to the query.
    const bool failed = complete(*request) && request->error != MPI_SUCCESS;
    return failed && polls_one_request(__builtin_return_address(0)) ? collect(*request)
                                                                    : MPI_SUCCESS;
  }
  // Polls that follow each other closely are a wait, and the worker may need this core.
  constexpr std::chrono::microseconds kClosely{20};
  if (Clock::now() - request->polled.load() < kClosely) std::this_thread::yield();
  request->polled = Clock::now();
  return MPI_SUCCESS;
}

// Only MPI_Waitall calls this, and it reports errors from the query, request by request.
int on_wait(int count, void** states, double /*timeout*/, MPI_Status* /*status*/) {
  for (int i = 0; i < count; ++i) {
    finish(shared_of(states[i]), Caller::wait);
    complete(*shared_of(states[i]));
  }
  return MPI_SUCCESS;
}

Shared pending_request(File& file, std::shared_ptr<Operation> operation, bool collective) {
  auto request = std::make_shared<Request>();
  request->file = &file;
  request->collective = collective;
  request->operation = std::move(operation);
  List one{request};
  auto entry = decltype(Lists::by_handle){{MPI_REQUEST_NULL, request}}.extract(MPI_REQUEST_NULL);
  auto state = std::make_unique<Shared>(request);
  check_mpi(requests_are_polled()
                ? start_polled()(on_query, on_free, on_cancel, on_poll, on_wait, state.get(),
                                 &request->handle)
                : PMPI_Grequest_start(on_query, on_free, on_cancel, state.get(), &request->handle));
  static_cast<void>(state.release());
  const std::lock_guard lock(lists().mutex);
  entry.key() = request->handle;
  lists().by_handle.erase(request->handle);
  lists().by_handle.insert(std::move(entry));
  request->list =
      collective ? insist([&] { return &lists().collectives[&file]; }) : &lists().transfers;
  request->place = one.begin();
  request->list->splice(request->list->end(), one);
  return request;
}

}  // namespace

void set_count(MPI_Status& status, Bytes moved) {
  PMPI_Status_set_elements_x(&status, MPI_BYTE, moved);
  PMPI_Status_set_cancelled(&status, 0);
}

MPI_Request finished_request(Bytes moved) {
  auto state = std::make_unique<Shared>(std::make_shared<Request>());
  set_count((*state)->status, moved);
  (*state)->finished = true;
  (*state)->completed = true;
  MPI_Request handle = MPI_REQUEST_NULL;
  check_mpi(PMPI_Grequest_start(on_query, on_free, on_cancel, state.get(), &handle));
  static_cast<void>(state.release());
  check_mpi(PMPI_Grequest_complete(handle));
  return handle;
}

bool requests_are_polled() { return start_polled() != nullptr; }

bool requests_can_end_later() {
  int level = MPI_THREAD_SINGLE;
  return requests_are_polled() ||
         (PMPI_Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE);
}

MPI_Request collective_request(File& file, std::shared_ptr<Operation> operation) {
  return insist([&] { return pending_request(file, operation, true)->handle; });
}

WorkerRequest worker_request(File& file, std::shared_ptr<Operation> operation) {
  reap_orphans();
  if (requests_are_polled())
    return {pending_request(file, std::move(operation), false)->handle, {}};
  // Made first: once the request exists, nothing may throw.
  const auto slot = std::make_shared<Shared>();
  std::function<void()> when_done = [slot] { complete(**slot); };
  *slot = pending_request(file, std::move(operation), false);
  return {(*slot)->handle, std::move(when_done)};
}

void poll_request(MPI_Request handle) {
  if (!requests_are_polled()) return;
  std::unique_lock lock(lists().mutex);
  const auto known = lists().by_handle.find(handle);
  if (known == lists().by_handle.end()) return;
  const Shared request = known->second;
  lock.unlock();
  if (step(request, Caller::wait)) complete(*request);
}

void drain(const File* file) {
  for (Shared request : lists().first_collectives(file)) {
    for (; request; request = lists().first_collective(request->file))
      finish(request, Caller::drain);
  }
  for (const Shared& request : lists().of(file, {&lists().transfers, &lists().orphans}))
    finish(request, Caller::drain);
}

void drain_and_check(const File& file) {
  drain(&file);
  const std::vector<Shared> failed = lists().of(&file, {&lists().failed});
  for (const Shared& request : failed) lists().move(*request, nullptr);
  if (!failed.empty()) throw MpiError(failed.front()->error, false);
}

}  // namespace gpuio
