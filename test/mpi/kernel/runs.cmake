# Included by gpuio_add_mpi_suite, whose variables it uses. SOFTGPU_PTX has the software CUDA driver
# interpret the kernel, and means nothing to a real one.
if(GPUIO_HAVE_CUDA AND suite_DRIVER MATCHES "^(cuda|gpu)$")
  _gpuio_mpi_run(kernel 1 "Kernel.*" ENV SOFTGPU_PTX=1 OPTIONS --threads)
  _gpuio_mpi_run(kernel.no_jit 1 "FreshKernel.CopiesTakeOverIfItCannotBeLoaded"
    ENV CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1)
  _gpuio_mpi_run(kernel.wrong 1 "FreshKernel.CopiesTakeOverIfItsResultIsWrong" ENV SOFTGPU_PTX=2)
  _gpuio_mpi_run(kernel.unpinned 1 "FreshKernel.WaitsForPinnedMemory" ENV SOFTGPU_PTX=1)
  _gpuio_mpi_run(kernel.other_streams 1 "FreshKernel.Neither*" ENV SOFTGPU_PTX=1)
  _gpuio_mpi_run(kernel.reset 1 "FreshKernel.IsLoadedAgainAfterAReset" ENV SOFTGPU_PTX=1)
  # Its library path would replace the one that selects an MPI with gpuio built in.
  if(suite_DRIVER STREQUAL cuda AND DEFINED suite_PRELOAD)
    _gpuio_mpi_run(kernel.reset.cuda11 1 "FreshKernel.IsLoadedAgainAfterAReset"
      ENV SOFTGPU_PTX=1 "LD_LIBRARY_PATH=${GPUIO_BUILD_DIR}/test/drivers/cuda11/.libs")
  endif()

  set(always SOFTGPU_PTX=1 GPUIO_KERNEL=true)
  _gpuio_mpi_run(kernel.random 2 "Random.Calls*" ENV ${always} TEST_SEED=40000 TEST_CASES=168)
  _gpuio_mpi_run(kernel.random.native 2 "RandomCollectives.*"
    ENV ${always} GPUIO_COLLECTIVE=native TEST_SEED=41000 TEST_CASES=60)
  _gpuio_mpi_run(kernel.random.long 2 "Random.Calls*" SLOW
    ENV ${always} TEST_SEED=400000 TEST_CASES=1120)
endif()
