# gpuio_add_netcdf_suite(NAME <prefix> DRIVER <driver> PROGRAM <suite> [PARALLEL]
#                        [MPIEXEC <launcher>] [ENV <A=B>...])
function(gpuio_add_netcdf_suite)
  cmake_parse_arguments(PARSE_ARGV 0 suite "PARALLEL" "NAME;DRIVER;PROGRAM;MPIEXEC" "ENV")
  set(wrappers src/.libs/libgpuio-netcdf.so)
  foreach(below src/.libs/libgpuio-hdf5.so src/.libs/libgpuio-pnetcdf.so)
    if(EXISTS "${GPUIO_BUILD_DIR}/${below}")
      list(APPEND wrappers ${below})
    endif()
  endforeach()
  # Small windows cut every transfer many times.
  _gpuio_wrapper_run(serial 1 "Serial.*:Sweep.OneProcess" "" GPUIO_HDF5_WINDOW=4096)
  _gpuio_differential_run(random.serial 1 Random.Serial GPUIO_HDF5_WINDOW=1000 TEST_CASES=150)
  _gpuio_wrapper_run(growth 1 "Growth.*" "")
  if(suite_PARALLEL)
    _gpuio_wrapper_run(parallel 2 "Parallel.*:Sweep.ACollective" "" GPUIO_HDF5_WINDOW=4096)
    _gpuio_differential_run(random.parallel 2 Random.Parallel GPUIO_HDF5_WINDOW=1000 TEST_CASES=30)
  endif()
endfunction()

if(NOT GPUIO_HAVE_NETCDF OR NOT GPUIO_HAVE_GTEST)
  gpuio_add_test(NAME netcdf.all LABELS netcdf
    COMMAND sh -c "echo 'skipped: needs netCDF and GoogleTest' && exit 77")
  return()
endif()

foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
  gpuio_add_netcdf_suite(NAME netcdf.${driver} DRIVER ${driver} PROGRAM test/formats/netcdf/suite PARALLEL)
  gpuio_add_test(NAME netcdf.${driver}.fortran DRIVER ${driver} LABELS netcdf
    COMMAND "${GPUIO_SOURCE_DIR}/test/formats/netcdf/fortran.sh" netcdf)
endforeach()
