# gpuio_add_hdf5_suite(NAME <prefix> DRIVER <driver> PROGRAM <suite> [GROWTH]
#                      [MPIEXEC <launcher>] [ENV <A=B>...])
function(gpuio_add_hdf5_suite)
  cmake_parse_arguments(PARSE_ARGV 0 suite "GROWTH" "NAME;DRIVER;PROGRAM;MPIEXEC" "ENV")
  # Small windows cut every transfer many times.
  _gpuio_hdf5_run(cases 2 "Datasets.*:Calls.*:Errors.*" "" GPUIO_HDF5_WINDOW=4096)
  _gpuio_hdf5_run(random.serial 1 Random.Serial "" GPUIO_HDF5_WINDOW=200 TEST_CASES=200)
  _gpuio_hdf5_run(random.parallel 2 Random.Parallel "" GPUIO_HDF5_WINDOW=1000 TEST_CASES=20)
  if(suite_GROWTH)
    foreach(case Plain Conversion Deflate CollectiveDeflate)
      _gpuio_hdf5_run(growth.${case} 1 Growth.${case} "")
    endforeach()
  endif()
  if(suite_GROWTH AND NOT DEFINED suite_MPIEXEC)
    foreach(case Conversion CollectiveDeflate)
      _gpuio_hdf5_run(growth.${case}.tenfold 1 Growth.${case} slow TEST_MIB=1200)
    endforeach()
  endif()
endfunction()

function(_gpuio_hdf5_run name ranks filter label)
  gpuio_add_test(NAME ${suite_NAME}.${name} DRIVER ${suite_DRIVER} RANKS ${ranks}
    PRELOAD src/.libs/libgpuio.so src/.libs/libgpuio-hdf5.so test/preload/.libs/libyield.so
    ENV ${suite_ENV} ${ARGN} LABELS hdf5 ${label}
    COMMAND "${suite_PROGRAM}" --gtest_filter=${filter})
  if(DEFINED suite_MPIEXEC)
    set_tests_properties("${GPUIO_TEST_PREFIX}${suite_NAME}.${name}" PROPERTIES
      ENVIRONMENT "MPIEXEC=${suite_MPIEXEC}")
  endif()
endfunction()

find_program(h5diff h5diff)
if(NOT GPUIO_HAVE_HDF5 OR NOT GPUIO_HAVE_GTEST OR NOT h5diff)
  gpuio_add_test(NAME hdf5.all LABELS hdf5
    COMMAND sh -c "echo 'skipped: needs a parallel HDF5, h5diff and GoogleTest' && exit 77")
  return()
endif()

foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
  set(growth GROWTH)
  if(driver STREQUAL ze AND GPUIO_HAVE_CUDA)
    set(growth "")
  endif()
  gpuio_add_hdf5_suite(NAME hdf5.${driver} DRIVER ${driver} PROGRAM test/hdf5/suite ${growth})
  foreach(case example bench late static fortran too_old)
    gpuio_add_test(NAME hdf5.${driver}.${case} DRIVER ${driver} PROCESSORS 2 LABELS hdf5
      COMMAND "${GPUIO_SOURCE_DIR}/test/hdf5/programs.sh" ${case})
  endforeach()
endforeach()
