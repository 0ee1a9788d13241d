// Deals the ranks to TEST_NODES nodes, for an MPI that cannot split one machine as MPICH does.
#include <mpi.h>

#include <cstdlib>
#include <string>

#include "fakes/preload/interpose.h"

#ifndef MPICH
extern "C" int PMPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info,
                                    MPI_Comm* part) {
  PRELOAD_NEXT(PMPI_Comm_split_type);
  const char* nodes = std::getenv("TEST_NODES");
  if (!nodes || kind != MPI_COMM_TYPE_SHARED) return next(comm, kind, key, info, part);
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return PMPI_Comm_split(comm, rank % std::stoi(nodes), key, part);
}

extern "C" int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info,
                                   MPI_Comm* part) {
  return PMPI_Comm_split_type(comm, kind, key, info, part);
}
#endif
