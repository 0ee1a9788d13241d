include("${GPUIO_SOURCE_DIR}/test/mpi/strategies.cmake")
include("${GPUIO_SOURCE_DIR}/test/mpi/open_mpi.cmake")
include("${GPUIO_SOURCE_DIR}/test/mpi/hip.cmake")

# gpuio_add_mpi_suite(NAME <prefix> DRIVER <driver> [PRELOAD <library>] [ENV <A=B>...]
#                     [LABELS <label>...])
#
# Registers the whole suite for one driver and one way of reaching gpuio. Leave PRELOAD out for an
# MPI that has it built in.
function(gpuio_add_mpi_suite)
  cmake_parse_arguments(PARSE_ARGV 0 suite "" "NAME;DRIVER;PRELOAD" "ENV;LABELS")
  set(preloads ${suite_PRELOAD} test/fakes/preload/.libs/libyield.so test/fakes/preload/.libs/libfile_spy.so)

  gpuio_add_test(NAME ${suite_NAME}.late_load DRIVER ${suite_DRIVER} RANKS 2 PRELOAD ${preloads}
    ENV ${suite_ENV} LABELS mpi ${suite_LABELS}
    COMMAND test/mpi/late_loader test/mpi/.libs/late_module.so)
  if(DEFINED suite_PRELOAD)
    foreach(script host_parity inherited_preload)
      gpuio_add_test(NAME ${suite_NAME}.${script} ENV ${suite_ENV}
        LABELS mpi ${suite_DRIVER} ${suite_LABELS}
        COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/programs/${script}" ${suite_DRIVER} ${suite_PRELOAD})
    endforeach()
  endif()
  if(NOT GPUIO_HAVE_GTEST)
    gpuio_add_test(NAME ${suite_NAME}.suite LABELS mpi ${suite_DRIVER} ${suite_LABELS}
      COMMAND sh -c "echo 'skipped: built without GoogleTest' && exit 77")
    return()
  endif()

  set(claimed "")
  _gpuio_mpi_run(calls 2 "Calls.*")
  _gpuio_mpi_run(datatypes 2 "Datatypes.*:External32.*")
  if(suite_DRIVER MATCHES "^(cuda|hip)$")
    _gpuio_mpi_run(high_addresses 2 "Datatypes.*:MemoryKinds.*:MixedMemory.*:Overrun.*"
      ENV SOFTGPU_HIGH_ADDRESSES=1)
  endif()
  _gpuio_mpi_run(collectives 2 "Collectives.*")
  _gpuio_mpi_run(bad_input 2 "BadInput.*:Overrun.*")
  _gpuio_mpi_run(faults 2 "Faults.*")
  _gpuio_mpi_run(full_disk 2 "FullDisk.*")
  _gpuio_mpi_run(ordering 2 "Ordering.*")
  _gpuio_mpi_run(copy_counts 1 "CopyCounts.*")
  _gpuio_mpi_run(threads 2 "Threads.*" OPTIONS --threads)

  _gpuio_mpi_run(random.1_rank 1 "Random.Calls*" ENV TEST_SEED=10000)
  # This checks the model, not gpuio. The dataloop engine of scripts/build-mpich packs seed 10020
  # differently from the model, which Debian's MPICH and Open MPI agree with.
  if(DEFINED suite_PRELOAD)
    _gpuio_mpi_run(random.model 1 "Random.Model*" ENV TEST_SEED=10000)
  endif()
  _gpuio_mpi_run(random.2_ranks 2 "Random.Calls*" ENV TEST_SEED=20000)
  _gpuio_mpi_run(random.3_ranks 3 "Random.Calls*" ENV TEST_SEED=30000 TEST_CASES=112)
  _gpuio_mpi_run(random.long 2 "Random.*" SLOW ENV TEST_SEED=100000 TEST_CASES=5600)
  foreach(ranks 4 5 8)
    _gpuio_mpi_run(random.${ranks}_ranks ${ranks} "Random.Calls*" SLOW
      ENV TEST_SEED=${ranks}0000 TEST_CASES=168)
  endforeach()
  _gpuio_mpi_run(collectives.3_ranks 3 "Collectives.*:FullDisk.*:Faults.OneRank*" SLOW)

  # The rest differ in the call, which no vendor's code sees.
  if(suite_DRIVER MATCHES "^(cuda|gpu)$")
    _gpuio_mpi_run(large 1 "Large.*" SLOW)
  else()
    _gpuio_mpi_run(large 1 "Large.AsDoubles" SLOW)
    list(APPEND claimed "Large.*")
  endif()
  _gpuio_mpi_run(growth.meter 1 "Growth.Meter*")
  _gpuio_mpi_run(growth.Independent 1 "Growth.Independent")
  _gpuio_mpi_run(growth.Nonblocking 1 "Growth.Nonblocking" SLOW)
  foreach(test Collective InterleavedCollective SplitCollective Ordered)
    _gpuio_mpi_run(growth.${test} 2 "Growth.${test}" SLOW)
  endforeach()

  _gpuio_mpi_run(pinned.bounce_buffer 1 "Fresh.BounceBufferIsNoLargerThanCbBufferSize")
  _gpuio_mpi_run(pinned.default_cap 1 "Fresh.PoolIsCappedByDefault")
  _gpuio_mpi_run(pinned.hint 2 "Fresh.PoolIsCappedByAHint")
  _gpuio_mpi_run(pinned.environment 2 "Fresh.PoolIsCappedByTheEnvironment"
    ENV GPUIO_MAX_PINNED=131072)
  _gpuio_mpi_run(pinned.refused 2 "Fresh.EveryCallWorksWhenNothingCanBePinned")
  _gpuio_mpi_run(sync_environment 1 "Fresh.SyncIsReadFromTheEnvironment" ENV GPUIO_SYNC=device)
  if(GPUIO_HAVE_CUDA AND NOT suite_DRIVER STREQUAL hip)
    _gpuio_mpi_run(second_gpu 1 "Fresh.UsingGpu1LeavesGpu0Alone")
  endif()
  if(GPUIO_HAVE_HIP AND suite_DRIVER MATCHES "^(hip|gpu)$")
    _gpuio_mpi_hip_runs()
  endif()

  _gpuio_mpi_run(startup.host_only 2 "Startup.HostBuffers*" OPTIONS --no-gpu-yet)
  _gpuio_mpi_run(startup.fork 1 "Startup.AChildForked*" OPTIONS --no-gpu-yet)
  _gpuio_mpi_run(startup.rank_without_gpu 2 "Startup.ARankWithout*" OPTIONS --no-gpu-yet)

  set(tool test/fakes/preload/.libs/libpmpi_tool.so)
  _gpuio_mpi_run(other_tool.first 2 "OtherTool.*" PRELOAD ${tool} ${preloads})
  _gpuio_mpi_run(other_tool.last 2 "OtherTool.*" PRELOAD ${preloads} ${tool})
  if(DEFINED suite_PRELOAD)
    set(tool test/fakes/preload/.libs/librecorder.so)
    _gpuio_mpi_run(recorder.first 2 "Recorder.*:OtherTool.*" PRELOAD ${tool} ${preloads})
    _gpuio_mpi_run(recorder.last 2 "Recorder.*:OtherTool.*" PRELOAD ${preloads} ${tool})
  endif()
  list(APPEND claimed "Recorder.*")

  _gpuio_mpi_strategy_runs()
  # The public functions are in libgpuio.so, whichever door is used.
  set(with_api ${preloads})
  if(NOT DEFINED suite_PRELOAD)
    list(INSERT with_api 0 src/.libs/libgpuio.so)
  endif()
  foreach(topic background direct explain kernel parallel sweep)
    include("${GPUIO_SOURCE_DIR}/test/mpi/${topic}/runs.cmake")
  endforeach()

  # Whatever no line above names, so that a new test cannot be forgotten.
  list(JOIN claimed ":" claimed)
  _gpuio_mpi_run(others 2 "-${claimed}")
endfunction()

# _gpuio_mpi_run(<name> <ranks> <gtest filter> [SLOW] [NODES <n> | HOSTS_OF_TWO] [ENV ...]
#                [PRELOAD ...] [OPTIONS ...])
#
# NODES deals the ranks to that many nodes in turn. HOSTS_OF_TWO has Hydra start them in pairs, as
# if on separate hosts. libnodes stands in for both on another MPI.
# Uses the variables of gpuio_add_mpi_suite.
function(_gpuio_mpi_run name ranks filter)
  cmake_parse_arguments(PARSE_ARGV 3 run "SLOW;HOSTS_OF_TWO" "NODES" "ENV;PRELOAD;OPTIONS")
  if(NOT DEFINED run_PRELOAD)
    set(run_PRELOAD ${preloads})
  endif()
  if(run_HOSTS_OF_TWO)
    math(EXPR run_NODES "(${ranks} + 1) / 2")
  elseif(DEFINED run_NODES)
    list(APPEND run_ENV MPIR_CVAR_NUM_CLIQUES=${run_NODES})
  endif()
  if(DEFINED run_NODES)
    list(APPEND run_ENV TEST_NODES=${run_NODES})
    list(APPEND run_PRELOAD test/fakes/preload/.libs/libnodes.so)
  endif()
  if(filter MATCHES "^[^-]*FullDisk" AND NOT run_ENV MATCHES "=native")
    list(APPEND run_ENV "LSAN_OPTIONS=suppressions=${GPUIO_SOURCE_DIR}/test/mpi/sanitizers/romio_leaks.supp")
  endif()
  set(labels mpi ${suite_LABELS})
  set(timeout 90)
  if(run_SLOW)
    list(APPEND labels slow)
    set(timeout 600)
  endif()
  gpuio_add_test(NAME ${suite_NAME}.${name} DRIVER ${suite_DRIVER} RANKS ${ranks}
    PRELOAD ${run_PRELOAD} TIMEOUT ${timeout} LABELS ${labels} ENV ${suite_ENV} ${run_ENV}
    COMMAND test/mpi/suite "--gtest_filter=${filter}" ${run_OPTIONS})
  if(run_HOSTS_OF_TWO)
    set_tests_properties("${GPUIO_TEST_PREFIX}${suite_NAME}.${name}" PROPERTIES ENVIRONMENT
      "HYDRA_LAUNCHER=fork;HYDRA_HOST_FILE=${GPUIO_SOURCE_DIR}/test/mpi/hosts_of_two")
  endif()
  set(claimed ${claimed} "${filter}" PARENT_SCOPE)
endfunction()

foreach(driver IN LISTS GPUIO_TEST_DRIVERS ITEMS hip)
  gpuio_add_mpi_suite(NAME mpi.${driver} DRIVER ${driver} PRELOAD src/.libs/libgpuio.so)
endforeach()
# These are the slowest, and explore the core, which the other drivers' runs of them share.
if(GPUIO_HAVE_GTEST)
  foreach(run long 5_ranks 8_ranks)
    set_tests_properties("${GPUIO_TEST_PREFIX}mpi.hip.random.${run}" PROPERTIES DISABLED ON)
  endforeach()
endif()
foreach(driver hip5 hip7 hsa)
  gpuio_add_hip_selection(DRIVER ${driver} PRELOAD src/.libs/libgpuio.so)
endforeach()
