// Gives the core away when UCX's polling finds nothing, so that more ranks than cores do not crawl.
#include <dlfcn.h>
#include <sched.h>

namespace {

using Progress = unsigned (*)(void*);

Progress next_progress() {
  void* next = dlsym(RTLD_NEXT, "ucp_worker_progress");
  // An MPI that loads UCX as a plug-in keeps it out of the global scope.
  if (!next) next = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_worker_progress");
  return reinterpret_cast<Progress>(next);
}

}  // namespace

extern "C" unsigned ucp_worker_progress(void* worker) {
  static const Progress next = next_progress();
  const unsigned events = next(worker);
  if (events == 0) sched_yield();
  return events;
}
