#include "file/roll_call.hpp"

#include <atomic>
#include <cstdio>

#include "engine/engine.hpp"
#include "support/failure.hpp"
#include "support/threads.hpp"

namespace gpuio {
namespace {

// When the first rank is merely late, thousands of others must not all speak after a minute.
int seconds_of_patience(int rank, int ranks) {
  const bool power_of_two = (rank & (rank - 1)) == 0;
  return power_of_two || rank == ranks - 1 ? 60 : 600;
}

bool is_complete(MPI_Request& request) {
  int complete = 0;
  check_mpi(PMPI_Test(&request, &complete, MPI_STATUS_IGNORE));
  return complete != 0;
}

// Allocates nothing, since the requests are pending.
void warn(int rank, int seconds) {
  static std::atomic_flag warned = ATOMIC_FLAG_INIT;
  if (warned.test_and_set()) return;
  std::fprintf(stderr,
               "gpuio: rank %d has waited %d seconds for other ranks in MPI_File_open, and goes on "
               "waiting. Unless they are just late, one of them runs without gpuio: every rank "
               "needs gpuio-run, the preload or -lgpuio, those without a GPU too.\n",
               rank, seconds);
}

}  // namespace

int roll_call(MPI_Comm opening, int flags) {
  int rank = 0;
  int ranks = 0;
  check_mpi(PMPI_Comm_rank(opening, &rank));
  check_mpi(PMPI_Comm_size(opening, &ranks));
  if (ranks == 1) return flags;

  // A rank that has heard from the first leaves the message to it.
  char greeting = 0;
  MPI_Request from_first = MPI_REQUEST_NULL;
  MPI_Request from_all = MPI_REQUEST_NULL;
  check_mpi(PMPI_Ibcast(&greeting, 1, MPI_CHAR, 0, opening, &from_first));
  check_mpi(PMPI_Iallreduce(MPI_IN_PLACE, &flags, 1, MPI_INT, MPI_BOR, opening, &from_all));

  const int patience = seconds_of_patience(rank, ranks);
  const double deadline = PMPI_Wtime() + patience;
  for (Backoff backoff;; backoff.pause_unless(Engine::progress())) {
    const bool heard = is_complete(from_first);
    if (is_complete(from_all) && heard) return flags;
    if ((rank == 0 || !heard) && PMPI_Wtime() > deadline) warn(rank, patience);
  }
}

}  // namespace gpuio
