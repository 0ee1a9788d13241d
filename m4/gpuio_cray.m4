# GPUIO_CRAY: sets gpuio_cray to yes in HPE Cray's programming environment. Its wrappers cc, CC and
# ftn are both the compilers and the MPI's wrappers, so they become the default for each.
AC_DEFUN([GPUIO_CRAY], [
  gpuio_cray=no
  AS_IF([test -n "$PE_ENV"], [
    AC_MSG_CHECKING([for Cray's compiler wrapper with an MPI])
    AS_CASE([`${MPICXX:-CC} --cray-print-opts=libs 2>&AS_MESSAGE_LOG_FD`], [*-lmpi*], [gpuio_cray=yes])
    AC_MSG_RESULT([$gpuio_cray])
  ])
  AS_IF([test "$gpuio_cray" = yes], [: "${CC:=cc}" "${CXX:=CC}" "${MPICXX:=CC}" "${MPIFC:=ftn}"])
])

# GPUIO_CRAY_MPI_FLAGS(VARIABLE): what the MPI's wrapper would show. Cray's prints the flags of every
# loaded module, such as LibSci's and Darshan's, so this keeps the MPI library and its folder. The
# GPU transport layer, libmpi_gtl, is for the application to link.
AC_DEFUN([GPUIO_CRAY_MPI_FLAGS], [
  $1=`$MPICXX --cray-print-opts=cflags`
  gpuio_words=`$MPICXX --cray-print-opts=libs | tr , ' '`
  for gpuio_word in $gpuio_words; do
    AS_CASE([$gpuio_word], [-lmpi_gtl* | -lmpifort* | -lmpichf90* | -lmpi*cxx*], [], [-lmpi*], [
      for gpuio_other in $gpuio_words; do
        test -f "${gpuio_other#-L}/lib${gpuio_word#-l}.so" && $1="$$1 $gpuio_other"
      done
      $1="$$1 $gpuio_word"
    ])
  done
])
