# The part of gpuio_add_mpi_suite that varies the collective strategy, the nodes and what the MPI
# does with device pointers. The other runs leave the strategy to `auto`, which delegates small calls.
macro(_gpuio_mpi_strategy_runs)
  set(native GPUIO_COLLECTIVE=native)
  set(delegate GPUIO_COLLECTIVE=delegate)
  set(cases "Collectives.*:Faults.OneRank*:FullDisk.On*")
  set(random "RandomCollectives.*")

  _gpuio_mpi_run(native.1_node 2 "${cases}:Aggregators.*:${random}" ENV ${native} TEST_CASES=200)
  _gpuio_mpi_run(native.2_nodes 2 "${cases}:Aggregators.*:${random}" NODES 2
    ENV ${native} TEST_SEED=1000 TEST_CASES=200)
  _gpuio_mpi_run(native.rank_without_gpu 3 "Startup.ARankWithout*" NODES 2 ENV ${native}
    OPTIONS --no-gpu-yet)

  # UCX's and Open MPI's own hooks on mmap would hide who is calling.
  set(watching_memory PRELOAD ${preloads} test/fakes/preload/.libs/libmemory_spy.so
    ENV UCX_MEM_MMAP_HOOK_MODE=none OMPI_MCA_memory=^patcher)
  foreach(test Later NeedNot ThatCuda ThatOneRank)
    _gpuio_mpi_run(native.memory.${test} 2 "SharedMemory.${test}*" ${watching_memory})
  endforeach()
  foreach(test Later NeedNot)
    _gpuio_mpi_run(native.memory.${test}.2_nodes 3 "SharedMemory.${test}*" NODES 2
      ${watching_memory})
  endforeach()

  # Stand-ins for a GPU-aware MPICH, which know only the software drivers.
  set(aware ${preloads} test/fakes/preload/.libs/libmessage_spy.so
    test/fakes/preload/.libs/libgpu_messages.so test/fakes/preload/.libs/libgpu_query.so)
  set(hmem MPIR_CVAR_CH4_OFI_ENABLE_HMEM=1)
  set(yes TEST_MPI_SUPPORTS=${suite_DRIVER} ${hmem})
  set(vendors cuda ze)
  if(suite_DRIVER STREQUAL hip)
    set(vendors cuda hip)
    _gpuio_mpi_run(gpu_aware.says_rocm 2 "GpuAware.Device*" NODES 2 PRELOAD ${aware}
      ENV ${yes} TEST_MPI_ROCM_QUERY=1)
  endif()
  foreach(vendor IN LISTS vendors)
    _gpuio_mpi_run(gpu_aware.says_${vendor} 3 "GpuAware.*" NODES 2 PRELOAD ${aware}
      ENV TEST_MPI_SUPPORTS=${vendor} ${hmem})
    _gpuio_mpi_run(gpu_aware.general_query_says_${vendor} 2 "GpuAware.Device*" NODES 2
      PRELOAD ${aware} ENV TEST_MPI_SUPPORTS=${vendor} ${hmem} TEST_MPI_GENERAL_QUERY=1)
  endforeach()
  _gpuio_mpi_run(gpu_aware.merged_by_environment 4 "GpuAware.*" HOSTS_OF_TWO PRELOAD ${aware}
    ENV ${yes} GPUIO_GPU_AWARE=false)
  if(NOT suite_DRIVER STREQUAL gpu)
    _gpuio_mpi_run(gpu_aware.2_nodes 2 "${cases}:${random}" NODES 2 PRELOAD ${aware}
      ENV ${native} ${yes} TEST_SEED=2000 TEST_CASES=200)
  endif()

  # What follows varies nothing that depends on the vendor or the door.
  if(suite_DRIVER STREQUAL cuda AND DEFINED suite_PRELOAD)
    _gpuio_mpi_run(native.1_rank 1 "Collectives.*:${random}" ENV ${native} TEST_CASES=100)
    _gpuio_mpi_run(native.3_ranks 3 "Aggregators.*:${random}" HOSTS_OF_TWO
      ENV ${native} TEST_SEED=3000 TEST_CASES=100)
    _gpuio_mpi_run(delegate.2_nodes 2 "${cases}:Aggregators.TheEnv*:${random}" NODES 2
      ENV ${delegate} TEST_SEED=4000 TEST_CASES=100)

    _gpuio_mpi_run(native.cases.3_ranks 3 "${cases}" SLOW ENV ${native})
    _gpuio_mpi_run(native.cases.4_ranks 4 "${cases}:Aggregators.*" SLOW HOSTS_OF_TWO ENV ${native})
    _gpuio_mpi_run(gpu_aware.cases.3_ranks 3 "${cases}" SLOW NODES 2 PRELOAD ${aware}
      ENV ${native} ${yes})
    foreach(ranks 4 7)
      _gpuio_mpi_run(native.random.${ranks}_ranks ${ranks} "${random}" SLOW
        ENV ${native} TEST_SEED=${ranks}1000 TEST_CASES=100)
    endforeach()
    foreach(ranks 5 8)
      _gpuio_mpi_run(native.random.${ranks}_ranks ${ranks} "${random}" SLOW HOSTS_OF_TWO
        ENV ${native} TEST_SEED=${ranks}1000 TEST_CASES=100)
    endforeach()
    _gpuio_mpi_run(gpu_aware.random.6_ranks 6 "${random}" SLOW NODES 3 PRELOAD ${aware}
      ENV ${native} ${yes} TEST_SEED=61000 TEST_CASES=100)
    foreach(ranks 6 7)
      _gpuio_mpi_run(delegate.random.${ranks}_ranks ${ranks} "${random}" SLOW NODES 2
        ENV ${delegate} TEST_SEED=${ranks}2000 TEST_CASES=40)
    endforeach()

    set(growth "Growth.InterleavedCollective")
    _gpuio_mpi_run(native.growth.2_nodes 2 ${growth} SLOW NODES 2 ENV ${native})
    _gpuio_mpi_run(gpu_aware.growth 2 ${growth} SLOW NODES 2 PRELOAD ${aware} ENV ${native} ${yes})
    _gpuio_mpi_run(delegate.growth 2 ${growth} SLOW ENV ${delegate})
  endif()
endmacro()
