AC_PREREQ([2.69])
AC_INIT([gpuio], [0.1.0])
AC_CONFIG_SRCDIR([test/packaging/ctest/launch])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([depcomp])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign no-define subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

GPUIO_CRAY
GPUIO_COMPILERS
LT_INIT([disable-static])
AC_LANG([C++])
AC_SEARCH_LIBS([dlopen], [dl])

GPUIO_MPI
GPUIO_CUDA
GPUIO_CUFILE
GPUIO_LEVEL_ZERO
GPUIO_HIP
GPUIO_PNETCDF
GPUIO_NETCDF
GPUIO_CODECS
GPUIO_TOOL_HEADERS
GPUIO_GTEST
GPUIO_HDF5
GPUIO_FORTRAN
GPUIO_SYCL
AC_PATH_PROG([CTEST], [ctest], [ctest])
AC_ARG_VAR([CTESTFLAGS], [arguments for ctest in `make check'])
GPUIO_DEPENDENCY_OPTIONS
# A test is a real program, not libtool's wrapper script, whose shell would get its LD_PRELOAD.
AC_SUBST([TEST_LDFLAGS], [-no-install])

AC_CONFIG_FILES([
  Makefile
  CTestTestfile.cmake:test/packaging/ctest/CTestTestfile.cmake.in
  test/packaging/ctest/configured.sh
])
AC_OUTPUT

cat <<SUMMARY

$PACKAGE_STRING
  prefix       $prefix
  compiler     $CXX $OPTIMIZE_CXXFLAGS$CXXFLAGS $WARNING_FLAGS
  MPI          $gpuio_mpi_summary
  mpiexec      $MPIEXEC
  CUDA         $gpuio_cuda_summary
  cuFile       $gpuio_cufile_summary
  Level Zero   $gpuio_ze_summary
  HIP          $gpuio_hip_summary
  PnetCDF      $gpuio_pnetcdf_summary
  netCDF       $gpuio_netcdf_summary
  GoogleTest   $gpuio_gtest_summary
  HDF5         $gpuio_hdf5_summary
  zlib         $gpuio_zlib_summary
  libdeflate   $gpuio_libdeflate_summary
  ISA-L        $gpuio_isal_summary
  Zstandard    $gpuio_zstd_summary
  Fortran      $gpuio_fortran_summary
  SYCL         $gpuio_sycl_summary

SUMMARY
AS_IF([test "$gpuio_have_cuda$gpuio_have_ze$gpuio_have_hip" = nonono],
  [AC_MSG_WARN([found no cuda.h, ze_api.h or hip_runtime_api.h: this build recognises no device memory])])
