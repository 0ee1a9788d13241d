# GPUIO_CUDA: looks for cuda.h. Sets CUDA_CPPFLAGS, HAVE_CUDA and GPUIO_HAVE_CUDA.
# gpuio links no driver; CUDA_LIBS and HAVE_CUDA_LIBS are for the examples, which do.
AC_DEFUN([GPUIO_CUDA], [
  AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
    [the CUDA Toolkit that has cuda.h @<:@default: CUDA_HOME, else that of nvcc@:>@])],
    [], [with_cuda=check])
  AC_ARG_VAR([CUDA_HOME], [the CUDA Toolkit's folder])

  gpuio_have_cuda=no
  gpuio_have_cuda_libs=no
  gpuio_cuda_summary="no (--without-cuda)"
  AS_IF([test "$with_cuda" != no], [_GPUIO_CUDA_FIND])

  AS_IF([test "$gpuio_have_cuda" = yes],
    [AC_DEFINE([GPUIO_HAVE_CUDA], [1], [Define if cuda.h is available.])],
    [test "$with_cuda" != no && test "$with_cuda" != check],
    [AC_MSG_ERROR([--with-cuda was given, but there is no cuda.h in ${gpuio_cuda_home:-/usr}/include])])
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_LIBS])
  AC_SUBST([gpuio_have_cuda])
  AM_CONDITIONAL([HAVE_CUDA], [test "$gpuio_have_cuda" = yes])
  AM_CONDITIONAL([HAVE_CUDA_LIBS], [test "$gpuio_have_cuda_libs" = yes])
])

AC_DEFUN([_GPUIO_CUDA_FIND], [
  AS_CASE([$with_cuda], [yes | check], [gpuio_cuda_home=$CUDA_HOME], [gpuio_cuda_home=$with_cuda])
  AS_IF([test -z "$gpuio_cuda_home" && gpuio_nvcc=`command -v nvcc`], [
    gpuio_nvcc=`readlink -f "$gpuio_nvcc"`
    gpuio_cuda_home=${gpuio_nvcc%/bin/*}
  ])

  gpuio_cuda_header=cuda.h
  AS_IF([test -n "$gpuio_cuda_home"], [
    # conda keeps the Toolkit under targets/ only.
    for gpuio_folder in "$gpuio_cuda_home" "$gpuio_cuda_home"/targets/*; do
      test -f "$gpuio_folder/include/cuda.h" || continue
      gpuio_cuda_header=$gpuio_folder/include/cuda.h
      GPUIO_ADD_INCLUDE([CUDA_CPPFLAGS], [$gpuio_folder/include])
      for gpuio_stubs in "$gpuio_folder/lib64/stubs" "$gpuio_folder/lib/stubs"; do
        test -f "$gpuio_stubs/libcuda.so" && CUDA_LIBS="-L$gpuio_stubs"
      done
      break
    done
  ])
  CUDA_LIBS="$CUDA_LIBS -lcuda"

  GPUIO_PROBE([cuda.h], [$CUDA_CPPFLAGS], [], [cuda.h], [return CUDA_SUCCESS;], [gpuio_have_cuda])
  gpuio_cuda_summary="no (no cuda.h; see --with-cuda)"
  AS_IF([test "$gpuio_have_cuda" = yes], [
    gpuio_cuda_summary="yes ($gpuio_cuda_header)"
    GPUIO_PROBE([libcuda, for the examples], [$CUDA_CPPFLAGS], [$CUDA_LIBS], [cuda.h],
      [return cuInit(0);], [gpuio_have_cuda_libs])
  ])
])
