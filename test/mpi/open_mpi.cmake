# For a build against an Open MPI that has CUDA support: the quick suite with that support off, and
# then the native strategy and gpuio-bench with it on.
function(gpuio_add_open_mpi_tests)
  set(door src/.libs/libgpuio.so)
  gpuio_add_mpi_suite(NAME mpi.cuda DRIVER cuda PRELOAD ${door} QUICK
    ENV OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_opal_cuda_support=0)

  set(suite_NAME cuda_aware)
  set(suite_DRIVER cuda)
  set(suite_ENV OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_opal_cuda_support=1)
  set(preloads ${door} test/preload/.libs/libfile_spy.so test/preload/.libs/libmessage_spy.so)
  _gpuio_mpi_run(device_pointers 3 "GpuAware.*" NODES 2 ENV TEST_MPI_SUPPORTS=cuda)
  _gpuio_mpi_run(collectives 2 "Collectives.*:FullDisk.On*" NODES 2 ENV GPUIO_COLLECTIVE=native)
  _gpuio_mpi_run(random 4 "RandomCollectives.*" NODES 3 ENV GPUIO_COLLECTIVE=native TEST_CASES=100)
  gpuio_add_test(NAME cuda_aware.bench DRIVER cuda PROCESSORS 2 LABELS tools
    ENV ${suite_ENV} TEST_GPU_AWARE_MPI=1
    COMMAND "${GPUIO_SOURCE_DIR}/test/tools/bench.sh" collective)
endfunction()
