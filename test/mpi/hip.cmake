set(_gpuio_hsa_tests "Datatypes.*:MemoryKinds.*:HostMemory.*:MixedMemory.*:Overrun.*")

# The runs that only HIP needs. Uses the variables of gpuio_add_mpi_suite.
macro(_gpuio_mpi_hip_runs)
  _gpuio_mpi_run(hip 1 "Hip.*")
  _gpuio_mpi_run(hip.reset 1 "Fresh.HipMayBeReset*")
  if(suite_DRIVER STREQUAL hip)
    _gpuio_mpi_run(hsa_memory 2 "${_gpuio_hsa_tests}" ENV TEST_GPU=hsa+hip)
  endif()
endmacro()

# gpuio_add_hip_selection(DRIVER <driver> [PRELOAD <library>] [ENV <A=B>...])
#
# The part of the suite that depends on ROCm's version or on the door: classifying, ordering and
# errors.
function(gpuio_add_hip_selection)
  cmake_parse_arguments(PARSE_ARGV 0 suite "" "DRIVER;PRELOAD" "ENV")
  if(NOT GPUIO_HAVE_GTEST)
    return()
  endif()
  set(suite_NAME mpi.${suite_DRIVER})
  set(preloads ${suite_PRELOAD} test/fakes/preload/.libs/libyield.so test/fakes/preload/.libs/libfile_spy.so)
  if(suite_DRIVER STREQUAL hsa)
    _gpuio_mpi_run(selection 2 "${_gpuio_hsa_tests}")
    _gpuio_mpi_run(unpinned 2 "Fresh.EveryCallWorksWhenNothingCanBePinned")
    return()
  endif()
  _gpuio_mpi_hip_runs()
  set(with_api ${preloads})
  if(NOT DEFINED suite_PRELOAD)
    list(INSERT with_api 0 src/.libs/libgpuio.so)
  endif()
  _gpuio_mpi_run(capture 1 "Capture.*" PRELOAD ${with_api})
  if(suite_DRIVER STREQUAL hip7)
    # gpuio marks its copies without events there.
    _gpuio_mpi_run(selection 2 "Calls.*:Ordering.*:Faults.A*:Background.*")
    return()
  endif()
  _gpuio_mpi_run(selection 1
    "MemoryKinds.*:HostMemory.*:MixedMemory.*:Overrun.*:Ordering.Sync*:Faults.A*")
  _gpuio_mpi_run(startup.host_only 1 "Startup.HostBuffers*" OPTIONS --no-gpu-yet)
endfunction()
