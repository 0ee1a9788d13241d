# Included by gpuio_add_mpi_suite, whose variables it uses. UCX's and Open MPI's own hooks on mmap
# would hide who is calling.
set(injecting PRELOAD test/fakes/preload/.libs/libnth_fault.so ${suite_PRELOAD}
  test/fakes/preload/.libs/libyield.so
  ENV SOFTGPU_KERNELS=1 UCX_MEM_MMAP_HOOK_MODE=none OMPI_MCA_memory=^patcher)
list(APPEND claimed "Sweep*:Limits.*:TenTimes.*:Cycles.*:Fork.*:Reset.*")

# What depends on the vendor.
if(DEFINED suite_PRELOAD AND NOT suite_DRIVER STREQUAL gpu)
  _gpuio_mpi_run(sweep.driver 1 "SweepDriver.EachCallFails:Limits.*:Fork.*" ${injecting})
  _gpuio_mpi_run(sweep.driver.lasting 1 "SweepDriver.*Late:SweepDriver.*ForGood" SLOW ${injecting})
  _gpuio_mpi_run(sweep.driver.collective 2 "SweepDriver.EachCallFails" SLOW ${injecting})
  _gpuio_mpi_run(sweep.first.driver 1 "SweepFirst.EachDriver*" SLOW ${injecting}
    OPTIONS --no-gpu-yet)
endif()

if(suite_DRIVER STREQUAL cuda)
  _gpuio_mpi_run(sweep.process 1 "SweepProcess.*" ${injecting})
  _gpuio_mpi_run(sweep.process.collective 2 "SweepProcess.*" SLOW ${injecting})
  _gpuio_mpi_run(cycles 1 "Cycles.*")
  _gpuio_mpi_run(cycles.long 1 "Cycles.*" SLOW ENV TEST_CYCLES=100000)
  _gpuio_mpi_run(cycles.native 2 "Cycles.*" SLOW ENV TEST_CYCLES=1000)
  if(DEFINED suite_PRELOAD)
    _gpuio_mpi_run(reset 2 "Reset.*")
    _gpuio_mpi_run(ten_times 1 "TenTimes.*" ${injecting})
    _gpuio_mpi_run(sweep.2_nodes 2 "SweepProcess.EachAllocation*" SLOW NODES 2 ${injecting})
    _gpuio_mpi_run(sweep.first.allocation 1 "SweepFirst.EachAllocation*" SLOW ${injecting}
      OPTIONS --no-gpu-yet)
  else()
    _gpuio_mpi_run(sweep.driver 1 "SweepDriver.EachCallFails:Limits.*" SLOW ${injecting})
    _gpuio_mpi_run(sweep.driver.collective 2 "SweepDriver.EachCallFails" SLOW ${injecting})
  endif()
endif()
