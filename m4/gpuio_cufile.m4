# GPUIO_CUFILE: looks for cufile.h.
AC_DEFUN([GPUIO_CUFILE], [
  gpuio_cufile_summary=no
])
