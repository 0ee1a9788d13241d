# Included by gpuio_add_mpi_suite, whose variables it uses. These tests mount the model of a striped
# file system, which comes last so that the spies still see who is calling.
set(model test/fakes/preload/.libs/libcollective_spy.so test/fakes/preload/.libs/libstriped_fs.so)
set(striped PRELOAD ${preloads} ${model})
list(APPEND claimed "StripedModel.*:Safety*:AnyFileSystem.*:Resources.*:Depth.*:Domains.*:Nonblocking.*"
  "Lustre.*:Commuting.*:Floor*:WriteBehind*:SharedMemory.IsMissing*")

_gpuio_mpi_run(random.histories 2 "RandomHistories.*" ${striped} ENV TEST_SEED=1000 TEST_CASES=60)
_gpuio_mpi_run(write_behind.snapshot 2 "WriteBehind.ASnapshot*" ${striped})

# No vendor's code sees the file system.
if(suite_DRIVER STREQUAL cuda)
  _gpuio_mpi_run(parallel.safety 2 "Safety.*:AnyFileSystem.*" NODES 2 ${striped})
  _gpuio_mpi_run(parallel.safety.1_node 2 "Safety.*NoLocks*" ${striped})
  _gpuio_mpi_run(parallel.safety.3_ranks 3 "Safety.RanksThat*" NODES 3 ${striped})
  _gpuio_mpi_run(random.histories.2_nodes 2 "RandomHistories.*" NODES 2 ${striped}
    ENV TEST_SEED=2000 TEST_CASES=100)
  _gpuio_mpi_run(random.histories.4_ranks 4 "RandomHistories.*" SLOW NODES 2 ${striped}
    ENV TEST_SEED=4000 TEST_CASES=150)
  _gpuio_mpi_run(random.histories.threads 3 "RandomHistories.*" SLOW NODES 2 ${striped}
    ENV TEST_SEED=3000 TEST_CASES=150 OPTIONS --threads)
  _gpuio_mpi_run(random.histories.10_ranks 10 "RandomHistories.*" SLOW ${striped}
    ENV TEST_SEED=5000 TEST_CASES=20)
  _gpuio_mpi_run(random.histories.10_nodes 10 "RandomHistories.*" SLOW NODES 10 ${striped}
    ENV TEST_SEED=6000 TEST_CASES=20)
  _gpuio_mpi_run(parallel.commuting 2 "Commuting.*" NODES 2 ${striped})
  _gpuio_mpi_run(parallel.floor 2 "Floor.*:FloorLimits.*" ${striped})
  _gpuio_mpi_run(parallel.floor.2_nodes 2 "Floor.*:FloorLimits.*Communicator" NODES 2 ${striped})
  _gpuio_mpi_run(parallel.floor.threads 2 "Floor.*:FloorWithThreads.*" NODES 2 ${striped}
    OPTIONS --threads)
  _gpuio_mpi_run(parallel.lustre 3 "Lustre.*" NODES 3 ${striped})
  _gpuio_mpi_run(parallel.depth 1 "Depth.*" ${striped})
  _gpuio_mpi_run(parallel.domains 2 "Domains.*" NODES 2 ${striped})
  _gpuio_mpi_run(parallel.domains.3_ranks 3 "Domains.O*" SLOW ${striped})
  _gpuio_mpi_run(parallel.nonblocking 2 "Nonblocking.*" ${striped})
  _gpuio_mpi_run(parallel.nonblocking.2_nodes 2 "Nonblocking.*" NODES 2 ${striped})
  _gpuio_mpi_run(write_behind 2 "WriteBehind.*" PRELOAD ${with_api} ${model})
  _gpuio_mpi_run(write_behind.2_nodes 2 "WriteBehind.*" NODES 2 PRELOAD ${with_api} ${model}
    OPTIONS --threads)
  _gpuio_mpi_run(write_behind.by_variable 2 "WriteBehindBetweenNodes.TheEnv*" NODES 2 ${striped}
    ENV GPUIO_WRITE_BEHIND=1M)
  _gpuio_mpi_run(write_behind.by_hint 2 "WriteBehindBetweenNodes.AHint*" NODES 2 ${striped})
  _gpuio_mpi_run(write_behind.threads 2 "WriteBehindWithThreads.*" NODES 2
    PRELOAD ${with_api} ${model}
    OPTIONS --threads)
  _gpuio_mpi_run(write_behind.alone 1 "WriteBehindAlone.*-*ALargeBudget*" ${striped})
  _gpuio_mpi_run(write_behind.large_budget 1 "WriteBehindAlone.ALargeBudget*" ${striped})
  _gpuio_mpi_run(parallel.threads 2 "Nonblocking.*:SafetyWithThreads.*" SLOW NODES 2 ${striped}
    OPTIONS --threads)
endif()

if(suite_DRIVER STREQUAL cuda AND DEFINED suite_PRELOAD)
  _gpuio_mpi_run(parallel.model 2 "StripedModel.*" NODES 2 ${striped})
  _gpuio_mpi_run(parallel.no_sharing 2 "SharedMemory.IsMissing*"
    PRELOAD ${preloads} test/fakes/preload/.libs/libmemory_spy.so ${model}
    ENV UCX_MEM_MMAP_HOOK_MODE=none OMPI_MCA_memory=^patcher)
  _gpuio_mpi_run(parallel.file_size_limit 2 "Resources.ALimit*")
  _gpuio_mpi_run(parallel.no_names 2 "Resources.SharedMemory*")
  _gpuio_mpi_run(parallel.communicators 2 "Resources.Collectives*")
  _gpuio_mpi_run(parallel.growth 2 "Resources.Memory*" SLOW)
endif()
