# GPUIO_SYCL: sets SYCLCXX, SYCLFLAGS and HAVE_SYCL, for the SYCL example alone.
AC_DEFUN([GPUIO_SYCL], [
  AC_ARG_VAR([SYCLCXX], [a SYCL 2020 compiler, or no; by default icpx or acpp])
  AC_ARG_VAR([SYCLFLAGS], [its flags; by default -fsycl, except for acpp])
  AC_CHECK_PROGS([SYCLCXX], [icpx acpp], [no])
  AS_CASE([${SYCLFLAGS+set}:$SYCLCXX], [set:* | *acpp | :no], [], [SYCLFLAGS=-fsycl])

  gpuio_have_sycl=no
  AS_IF([test "$SYCLCXX" != no], [
    gpuio_saved_CXX=$CXX
    gpuio_saved_CXXFLAGS=$CXXFLAGS
    CXX=$SYCLCXX
    CXXFLAGS="-std=c++17 $SYCLFLAGS"
    GPUIO_PROBE([SYCL], [], [], [sycl/sycl.hpp], [sycl::queue().wait();], [gpuio_have_sycl])
    CXX=$gpuio_saved_CXX
    CXXFLAGS=$gpuio_saved_CXXFLAGS
  ])
  AS_IF([test "$gpuio_have_sycl" = yes], [gpuio_sycl_summary="$SYCLCXX $SYCLFLAGS"],
    [gpuio_sycl_summary="no example (no compiler that works; see SYCLCXX)"])
  AM_CONDITIONAL([HAVE_SYCL], [test "$gpuio_have_sycl" = yes])
])
