if(NOT GPUIO_HAVE_PNETCDF OR NOT GPUIO_HAVE_GTEST)
  gpuio_add_test(NAME pnetcdf.all LABELS pnetcdf
    COMMAND sh -c "echo 'skipped: needs --with-pnetcdf and GoogleTest' && exit 77")
  return()
endif()

set(wrappers src/.libs/libgpuio-pnetcdf.so)
set(suite_PROGRAM test/formats/pnetcdf/suite)
foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
  set(suite_NAME pnetcdf.${driver})
  set(suite_DRIVER ${driver})
  _gpuio_wrapper_run(every_call 2 "EveryCall.*" "")
  _gpuio_wrapper_run(growth.blocking 1 "Growth.IsBounded*" "")
  _gpuio_wrapper_run(growth.posted 1 "Growth.Posted*" "")
  _gpuio_wrapper_run(others 2 "Blocking.*:Failures.*:Requests.*" "")
  _gpuio_wrapper_run(windows 2 "Windows.*" "" GPUIO_HDF5_WINDOW=4096)
  _gpuio_wrapper_run(sweep 2 "Sweep.*" "" GPUIO_HDF5_WINDOW=4096)
  _gpuio_differential_run(random 2 Random.* GPUIO_HDF5_WINDOW=1000 TEST_CASES=60)
  if(driver STREQUAL cuda)
    # In this mode PnetCDF adds an agreement of its own to every collective call.
    _gpuio_wrapper_run(safe_mode 2 "Windows.*:Failures.AFault*:-*WrittenBehind*" "" PNETCDF_SAFE_MODE=1
      GPUIO_HDF5_WINDOW=65536)
  endif()
  gpuio_add_test(NAME pnetcdf.${driver}.fortran DRIVER ${driver} LABELS pnetcdf
    COMMAND "${GPUIO_SOURCE_DIR}/test/formats/netcdf/fortran.sh" pnetcdf)
  gpuio_add_test(NAME pnetcdf.${driver}.late_load DRIVER ${driver} RANKS 1 LABELS pnetcdf
    COMMAND src/tools/gpuio-run test/mpi/late_loader test/formats/pnetcdf/.libs/late_module.so)
endforeach()
unset(suite_NAME)
unset(suite_DRIVER)
unset(suite_PROGRAM)
