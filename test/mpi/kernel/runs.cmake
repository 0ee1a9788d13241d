# Included by gpuio_add_mpi_suite, whose variables it uses. SOFTGPU_KERNELS has a software driver run
# the kernel, and means nothing to a real one.
set(on SOFTGPU_KERNELS=1)
_gpuio_mpi_run(kernel 1 "Kernel.*" ENV ${on} OPTIONS --threads)
_gpuio_mpi_run(float32.kernel 2 "Float32.*" ENV ${on} GPUIO_KERNEL=true)
if(suite_DRIVER MATCHES "^(cuda|gpu)$")
  _gpuio_mpi_run(float32 3 "Float32.*")
endif()
_gpuio_mpi_run(vendors.native 2 "Vendors.ANative*")
_gpuio_mpi_run(vendors.fork 1 "Vendors.AFork*")
if(NOT suite_DRIVER STREQUAL ze)
  _gpuio_mpi_run(capture 1 "Capture.*" PRELOAD ${with_api})
endif()
list(APPEND claimed "Capture.*:Containers.*:JobScript.*:Vendors.*")
if(suite_DRIVER STREQUAL hip)
  _gpuio_mpi_run(vendors.integrated 1 "Vendors.Memory*" ENV SOFTGPU_HIP_INTEGRATED=1)
  _gpuio_mpi_run(vendors.unpinnable 1 "Vendors.Unpinnable*" ENV SOFTGPU_HIP_INTEGRATED=2)
elseif(suite_DRIVER STREQUAL cuda)
  _gpuio_mpi_run(vendors.wsl2 1 "Vendors.Scattered*" ENV SOFTGPU_CUDA_HOST_POINTERS=0)
  _gpuio_mpi_run(job_script 1 "JobScript.*")
elseif(suite_DRIVER STREQUAL ze)
  _gpuio_mpi_run(vendors.hidden_context 1 "Vendors.ABad*" ENV SOFTGPU_ZE_STRICT_CONTEXTS=1)
endif()
if(suite_DRIVER STREQUAL cuda AND DEFINED suite_PRELOAD)
  foreach(walls "user" "pid;--pid;--fork;--mount-proc" "ipc;--ipc")
    list(GET walls 0 name)
    list(REMOVE_AT walls 0)
    gpuio_add_test(NAME containers.${name} DRIVER cuda RANKS 2 LABELS mpi
      PRELOAD ${preloads} test/fakes/preload/.libs/libmessage_spy.so
      COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/kernel/contained" ${walls} --
        test/mpi/suite "--gtest_filter=Containers.*")
  endforeach()
endif()
_gpuio_mpi_run(kernel.no_jit 1 "FreshKernel.CopiesTakeOverIfItCannotBeLoaded"
  ENV SOFTGPU_KERNELS=0 CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1)
_gpuio_mpi_run(kernel.wrong 1 "FreshKernel.CopiesTakeOverIfItsResultIsWrong" ENV SOFTGPU_KERNELS=2)
_gpuio_mpi_run(kernel.unpinned 1 "FreshKernel.WaitsForPinnedMemory" ENV ${on})
_gpuio_mpi_run(kernel.other_streams 1 "FreshKernel.Neither*" ENV ${on})
if(suite_DRIVER STREQUAL hip)
  foreach(chip gfx942 gfx950)
    _gpuio_mpi_run(kernel.${chip} 1 "Kernel.MovesOneField*" ENV ${on} SOFTGPU_HIP_CHIP=${chip})
  endforeach()
  _gpuio_mpi_run(kernel.gfx908 1 "FreshKernel.*AmdChip" ENV ${on} SOFTGPU_HIP_CHIP=gfx908)
endif()
if(GPUIO_HAVE_CUDA AND suite_DRIVER MATCHES "^(cuda|gpu)$")
  _gpuio_mpi_run(kernel.reset 1 "FreshKernel.IsLoadedAgainAfterAReset" ENV ${on})
endif()
# Its library path would replace the one that selects an MPI with gpuio built in.
if(suite_DRIVER STREQUAL cuda AND DEFINED suite_PRELOAD)
  _gpuio_mpi_run(kernel.reset.cuda11 1 "FreshKernel.IsLoadedAgainAfterAReset"
    ENV ${on} "LD_LIBRARY_PATH=${GPUIO_BUILD_DIR}/test/fakes/drivers/cuda11/.libs")
endif()
list(APPEND claimed "FreshKernel.*")

set(always ${on} GPUIO_KERNEL=true)
_gpuio_mpi_run(kernel.random 2 "Random.Calls*" ENV ${always} TEST_SEED=40000 TEST_CASES=168)
_gpuio_mpi_run(kernel.random.native 2 "RandomCollectives.*"
  ENV ${always} GPUIO_COLLECTIVE=native TEST_SEED=41000 TEST_CASES=60)
_gpuio_mpi_run(kernel.everywhere 2 "Calls.*:Datatypes.*:External32.*:Collectives.*:MemoryKinds.*" SLOW
  ENV ${always})
if(suite_DRIVER MATCHES "^(cuda|gpu)$")
  _gpuio_mpi_run(kernel.random.long 2 "Random.Calls*" SLOW
    ENV ${always} TEST_SEED=400000 TEST_CASES=1120)
endif()
