# For a build against an Open MPI that has CUDA support: the tests that depend most on the MPI with
# that support off, and then the native strategy and gpuio-bench with it on.
function(gpuio_add_open_mpi_tests)
  set(suite_DRIVER cuda)
  set(transport OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm)
  set(native GPUIO_COLLECTIVE=native)
  set(preloads src/.libs/libgpuio.so test/fakes/preload/.libs/libfile_spy.so)

  set(suite_NAME mpi.cuda)
  set(suite_ENV ${transport} OMPI_MCA_opal_cuda_support=0)
  _gpuio_mpi_run(calls 2 "Calls.*:External32.*:BounceBuffer.*:FileModes.*")
  _gpuio_mpi_run(background 2 "Background*:StreamOrder.*:Statistics.*" OPTIONS --threads)
  _gpuio_mpi_run(full_disk 2 "FullDisk.*")
  _gpuio_mpi_run(random 2 "Random.Calls*" ENV TEST_CASES=140)
  _gpuio_mpi_run(native 2 "Aggregators.*:Faults.OneRankAfter*:RandomCollectives.*" NODES 2
    ENV ${native} TEST_CASES=60)

  # Open MPI lets nothing complete a request later without threads.
  set(striped PRELOAD ${preloads} test/fakes/preload/.libs/libcollective_spy.so
    test/fakes/preload/.libs/libstriped_fs.so)
  _gpuio_mpi_run(parallel.depth 1 "Depth.*" ${striped} OPTIONS --threads)
  _gpuio_mpi_run(parallel.domains 2 "Domains.*" NODES 2 ${striped} OPTIONS --threads)
  _gpuio_mpi_run(parallel.nonblocking 2 "Nonblocking.*" NODES 2 ${striped} OPTIONS --threads)
  _gpuio_mpi_run(write_behind 2 "WriteBehind.*" ${striped} OPTIONS --threads)
  _gpuio_mpi_run(histories 2 "RandomHistories.*" NODES 2 ${striped} ENV TEST_CASES=60)

  set(suite_NAME cuda_aware)
  set(suite_ENV ${transport} OMPI_MCA_opal_cuda_support=1)
  set(extras test/fakes/preload/.libs/libcuda_extras.so)
  list(APPEND preloads ${extras} test/fakes/preload/.libs/libmessage_spy.so)
  _gpuio_mpi_run(device_pointers 3 "GpuAware.*" NODES 2 ENV TEST_MPI_SUPPORTS=cuda)
  _gpuio_mpi_run(collectives 2 "Collectives.*:FullDisk.OnEach*" NODES 2 ENV ${native})
  _gpuio_mpi_run(random 4 "RandomCollectives.*" NODES 3 ENV ${native} TEST_CASES=100)
  gpuio_add_test(NAME cuda_aware.bench DRIVER cuda PROCESSORS 2 LABELS tools PRELOAD ${extras}
    ENV ${suite_ENV} TEST_GPU_AWARE_MPI=1
    COMMAND "${GPUIO_SOURCE_DIR}/test/packaging/tools/bench.sh" collective)
endfunction()
