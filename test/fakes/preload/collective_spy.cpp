#include "fakes/preload/collective_spy.h"

#include <atomic>

#include "fakes/preload/interpose.h"

namespace {

std::atomic<uint64_t> started{0};

}  // namespace

// Every argument is an integer or a pointer, and no collective has more than ten, so one signature
// passes them all on.
#define COLLECTIVE_SPY_WRAP(name)                                                            \
  int name(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) { \
    PRELOAD_NEXT(name);                                                                      \
    if (is_in_gpuio(__builtin_return_address(0))) ++started;                                 \
    return next(a, b, c, d, e, f, g, h, i, j);                                               \
  }
#define COLLECTIVE_SPY_PAIR(blocking, nonblocking) \
  COLLECTIVE_SPY_WRAP(PMPI_##blocking) COLLECTIVE_SPY_WRAP(PMPI_##nonblocking)

extern "C" {

COLLECTIVE_SPY_PAIR(Allgather, Iallgather)
COLLECTIVE_SPY_PAIR(Allgatherv, Iallgatherv)
COLLECTIVE_SPY_PAIR(Allreduce, Iallreduce)
COLLECTIVE_SPY_PAIR(Alltoall, Ialltoall)
COLLECTIVE_SPY_PAIR(Alltoallv, Ialltoallv)
COLLECTIVE_SPY_PAIR(Barrier, Ibarrier)
COLLECTIVE_SPY_PAIR(Bcast, Ibcast)
COLLECTIVE_SPY_PAIR(Comm_dup, Comm_idup)
COLLECTIVE_SPY_PAIR(Exscan, Iexscan)
COLLECTIVE_SPY_PAIR(Gather, Igather)
COLLECTIVE_SPY_PAIR(Gatherv, Igatherv)
COLLECTIVE_SPY_PAIR(Reduce, Ireduce)
COLLECTIVE_SPY_PAIR(Reduce_scatter_block, Ireduce_scatter_block)
COLLECTIVE_SPY_PAIR(Scan, Iscan)
COLLECTIVE_SPY_PAIR(Scatter, Iscatter)
COLLECTIVE_SPY_WRAP(PMPI_Comm_split)
COLLECTIVE_SPY_WRAP(PMPI_Comm_split_type)

uint64_t collective_spy_count() { return started; }
}
