// The tests and waits, and the start and the end of MPI. Each passes its call on.
#include <algorithm>

#include "api/core.h"
#include "frontend/pmpi/next.hpp"

namespace gpuio::pmpi {
namespace {

constexpr int kSome = 0;
constexpr int kAll = 1;

template <class Next>
int complete(const gpuio_completion& call, const Next& next) {
  const auto pass_on = [](const void* state) { return (*static_cast<const Next*>(state))(); };
  return gpuio_core_complete(&call, pass_on, &next);
}

// What the application has asked for, if it has been given more.
int asked_level = MPI_THREAD_MULTIPLE;

int init_thread(decltype(&MPI_Init_thread) next, int* argc, char*** argv, int level,
                int* provided) {
  if (gpuio_core_wants_threads() == 0 || provided == nullptr)
    return next(argc, argv, level, provided);
  const int code = next(argc, argv, MPI_THREAD_MULTIPLE, provided);
  asked_level = std::min(asked_level, level);
  *provided = std::min(*provided, level);
  return code;
}

int init(decltype(&MPI_Init) next, int* argc, char*** argv, bool by_tool) {
  if (gpuio_core_wants_threads() == 0) return next(argc, argv);
  int provided = 0;
  return init_thread(by_tool ? GPUIO_NEXT(PMPI_Init_thread) : GPUIO_NEXT(MPI_Init_thread), argc,
                     argv, MPI_THREAD_SINGLE, &provided);
}

int query_thread(decltype(&MPI_Query_thread) next, int* provided) {
  const int code = next(provided);
  if (code == MPI_SUCCESS) *provided = std::min(*provided, asked_level);
  return code;
}

}  // namespace
}  // namespace gpuio::pmpi

namespace pmpi = gpuio::pmpi;

#define COMPLETION(name, parameters, arguments, ...) \
  GPUIO_DEFINE(name, parameters, pmpi::complete({__VA_ARGS__}, [&] { return next arguments; }))

COMPLETION(Wait, (MPI_Request * request, MPI_Status* status), (request, status), 1, request,
           pmpi::kAll, status, nullptr)
COMPLETION(Test, (MPI_Request * request, int* done, MPI_Status* status), (request, done, status), 1,
           request, pmpi::kSome, status, nullptr)
COMPLETION(Request_get_status, (MPI_Request request, int* done, MPI_Status* status),
           (request, done, status), 1, &request, pmpi::kSome, status, nullptr)
COMPLETION(Waitany, (int count, MPI_Request* requests, int* index, MPI_Status* status),
           (count, requests, index, status), count, requests, pmpi::kSome, status, nullptr)
COMPLETION(Testany, (int count, MPI_Request* requests, int* index, int* done, MPI_Status* status),
           (count, requests, index, done, status), count, requests, pmpi::kSome, status, nullptr)
COMPLETION(Waitall, (int count, MPI_Request* requests, MPI_Status* statuses),
           (count, requests, statuses), count, requests, pmpi::kAll, statuses, &count)
COMPLETION(Testall, (int count, MPI_Request* requests, int* done, MPI_Status* statuses),
           (count, requests, done, statuses), count, requests, pmpi::kSome, statuses, &count)
COMPLETION(Waitsome,
           (int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses),
           (count, requests, done, indices, statuses), count, requests, pmpi::kSome, statuses, done)
COMPLETION(Testsome,
           (int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses),
           (count, requests, done, indices, statuses), count, requests, pmpi::kSome, statuses, done)

GPUIO_DEFINE_ONE(MPI_Init, (int* argc, char*** argv), pmpi::init(next, argc, argv, false))
GPUIO_DEFINE_ONE(PMPI_Init, (int* argc, char*** argv), pmpi::init(next, argc, argv, true))
GPUIO_DEFINE(Init_thread, (int* argc, char*** argv, int level, int* provided),
             pmpi::init_thread(next, argc, argv, level, provided))
GPUIO_DEFINE(Abort, (MPI_Comm comm, int code), (gpuio_core_before_abort(), next(comm, code)))
GPUIO_DEFINE(Finalize, (), (gpuio_core_before_finalize(), next()))
GPUIO_DEFINE_ONE(MPI_Query_thread, (int* provided), pmpi::query_thread(next, provided))
