if(NOT GPUIO_HAVE_PNETCDF OR NOT GPUIO_HAVE_GTEST)
  gpuio_add_test(NAME pnetcdf.all LABELS pnetcdf
    COMMAND sh -c "echo 'skipped: needs --with-pnetcdf and GoogleTest' && exit 77")
  return()
endif()

# pnetcdf_test(<name> <driver> <ranks> <gtest filter> [<A=B>...])
function(pnetcdf_test name driver ranks filter)
  gpuio_add_test(NAME pnetcdf.${driver}.${name} DRIVER ${driver} RANKS ${ranks} LABELS pnetcdf
    PRELOAD src/.libs/libgpuio.so src/.libs/libgpuio-pnetcdf.so test/preload/.libs/libyield.so
    ENV ${ARGN} COMMAND test/pnetcdf/suite "--gtest_filter=${filter}")
endfunction()

foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
  pnetcdf_test(every_call ${driver} 2 "EveryCall.*")
  pnetcdf_test(growth ${driver} 1 "Growth.*")
  pnetcdf_test(others ${driver} 2 "-EveryCall.*:Growth.*")
  gpuio_add_test(NAME pnetcdf.${driver}.late_load DRIVER ${driver} RANKS 1 LABELS pnetcdf
    COMMAND src/tools/gpuio-run test/mpi/late_loader test/pnetcdf/.libs/late_module.so)
endforeach()
# In this mode PnetCDF adds an agreement of its own to every collective call.
pnetcdf_test(safe_mode cuda 2 "Blocking.*:Failures.AFault*" PNETCDF_SAFE_MODE=1)
