#include "api/polling.hpp"

#include <dlfcn.h>

namespace gpuio {
namespace {

struct Probe {
  MPI_Request request = MPI_REQUEST_NULL;
  const void* site = nullptr;
};

int note_site(void* state, MPI_Status* /*status*/) {
  auto& probe = *static_cast<Probe*>(state);
  probe.site = __builtin_return_address(0);
  return PMPI_Grequest_complete(probe.request);
}

template <class Complete>
const void* site_of(Complete complete) {
  Probe probe;
  const int code = start_polled()([](void*, MPI_Status*) -> int { return MPI_SUCCESS; },
                                  [](void*) -> int { return MPI_SUCCESS; },
                                  [](void*, int) -> int { return MPI_SUCCESS; }, note_site, nullptr,
                                  &probe, &probe.request);
  if (code == MPI_SUCCESS) complete(probe.request);
  return probe.site;
}

}  // namespace

StartPolled start_polled() {
  // MPICH's library for the standard ABI has only the second name.
  static void* const profiled = dlsym(RTLD_DEFAULT, "PMPIX_Grequest_start");
  static void* const function = profiled ? profiled : dlsym(RTLD_DEFAULT, "MPIX_Grequest_start");
  return reinterpret_cast<StartPolled>(function);
}

bool polls_one_request(const void* site) {
  const auto wait = [](MPI_Request request) { PMPI_Wait(&request, MPI_STATUS_IGNORE); };
  const auto test = [](MPI_Request request) {
    for (int done = 0; done == 0 && PMPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS;) {
    }
  };
  return site == site_of(wait) || site == site_of(test);
}

}  // namespace gpuio
