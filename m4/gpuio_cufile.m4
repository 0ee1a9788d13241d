# GPUIO_CUFILE: looks for cufile.h. Sets CUFILE_CPPFLAGS and HAVE_CUFILE_H.
# gpuio has its own declarations; the header serves the test that checks them.
AC_DEFUN([GPUIO_CUFILE], [
  AC_ARG_VAR([CUFILE_INCLUDE], [the folder of cufile.h, for a test, if it is not that of cuda.h])
  gpuio_have_cufile_h=no
  gpuio_cufile_summary="no (needs CUDA)"
  AS_IF([test "$gpuio_have_cuda" = yes], [
    AS_IF([test -n "$CUFILE_INCLUDE"], [GPUIO_ADD_INCLUDE([CUFILE_CPPFLAGS], [$CUFILE_INCLUDE])])
    GPUIO_PROBE([cufile.h], [$CUDA_CPPFLAGS $CUFILE_CPPFLAGS], [], [cufile.h],
      [return CU_FILE_SUCCESS;], [gpuio_have_cufile_h])
    gpuio_cufile_summary="yes (loaded at run time; cufile.h for the tests: $gpuio_have_cufile_h)"
  ])
  AC_SUBST([CUFILE_CPPFLAGS])
  AM_CONDITIONAL([HAVE_CUFILE_H], [test "$gpuio_have_cufile_h" = yes])
])
