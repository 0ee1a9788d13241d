# gpuio_add_compress_suite(NAME <prefix> DRIVER <driver> PROGRAM <suite> [ALL]
#                          [MPIEXEC <launcher>] [ENV <A=B>...])
function(gpuio_add_compress_suite)
  cmake_parse_arguments(PARSE_ARGV 0 suite "ALL" "NAME;DRIVER;PROGRAM;MPIEXEC" "ENV")
  set(wrappers src/.libs/libgpuio-hdf5.so)
  _gpuio_wrapper_run(random.serial 1 Random.Serial "" TEST_CASES=150 GPUIO_COMPRESS_THREADS=3)
  if(NOT suite_ALL)
    return()
  endif()
  # Small windows cut the calls that are left to HDF5 into many rounds.
  _gpuio_wrapper_run(random.parallel 2 Random.Parallel "" TEST_CASES=60 GPUIO_HDF5_WINDOW=2000)
  _gpuio_wrapper_run(serial 1 "Serial.*" "")
  _gpuio_wrapper_run(parallel 2 "Parallel.*" "" GPUIO_HDF5_WINDOW=4096)
  _gpuio_wrapper_run(growth 1 "Growth.*" "" GPUIO_COMPRESS_THREADS=2)
  _gpuio_wrapper_run(sweep 2 "Sweep.*" slow)
endfunction()

if(NOT GPUIO_HAVE_HDF5 OR NOT GPUIO_HAVE_GTEST OR NOT GPUIO_HAVE_DEFLATE)
  gpuio_add_test(NAME compress.all LABELS hdf5
    COMMAND sh -c "echo 'skipped: needs a parallel HDF5, zlib, libdeflate and GoogleTest' && exit 77")
  return()
endif()

foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
  set(all ALL)
  if(driver STREQUAL ze AND GPUIO_HAVE_CUDA)
    set(all "")
  endif()
  gpuio_add_compress_suite(NAME compress.${driver} DRIVER ${driver} PROGRAM test/formats/compress/suite ${all})
endforeach()

set(driver ze)
if(GPUIO_HAVE_CUDA)
  set(driver cuda)
endif()
foreach(case hdf5 netcdf python)
  gpuio_add_test(NAME compress.${driver}.${case} DRIVER ${driver} PROCESSORS 2 LABELS hdf5
    COMMAND "${GPUIO_SOURCE_DIR}/test/formats/compress/programs.sh" ${case})
endforeach()
