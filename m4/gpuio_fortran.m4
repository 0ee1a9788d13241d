# GPUIO_FORTRAN: sets MPIFC and FORTRAN_BINDINGS, those of mpif, mpi and mpi_f08 that it compiles.
# gpuio has no Fortran of its own, so this is only for the example and the tests.
AC_DEFUN([GPUIO_FORTRAN], [
  AC_ARG_VAR([MPIFC], [the MPI's Fortran wrapper, or no; by default the one beside MPICXX])
  AC_ARG_VAR([FCFLAGS], [Fortran compiler flags])

  # Not from PATH, where it may be another MPI's.
  AS_IF([test -z "$MPIFC"], [
    MPIFC=`command -v "$MPICXX" | sed -n 's,/mpi[[^/.]]*\(\.[[^/]]*\)*$,/mpifort\1,p'`
    test -x "$MPIFC" || MPIFC=no
  ])

  FORTRAN_BINDINGS=
  AS_IF([test "$MPIFC" != no], [
    _GPUIO_FORTRAN_TRY([mpif.h], [], [include 'mpif.h'], [FORTRAN_BINDINGS=mpif])
    _GPUIO_FORTRAN_TRY([use mpi], [], [use mpi], [FORTRAN_BINDINGS="$FORTRAN_BINDINGS mpi"])
    _GPUIO_FORTRAN_TRY([use mpi_f08], [], [use mpi_f08],
      [FORTRAN_BINDINGS="$FORTRAN_BINDINGS mpi_f08"])
    # Most of mpif.h's parameters go unused in any program.
    gpuio_flags="$WARNING_FLAGS -Wno-unused-parameter"
    _GPUIO_FORTRAN_TRY([$gpuio_flags], [$gpuio_flags], [include 'mpif.h'],
      [FORTRAN_WARNING_FLAGS=$gpuio_flags])
  ])

  AS_IF([test -n "$FORTRAN_BINDINGS"], [gpuio_fortran_summary="$MPIFC (`echo $FORTRAN_BINDINGS`)"],
    [gpuio_fortran_summary="no example or tests (no mpifort that works; see MPIFC)"])
  AC_SUBST([FORTRAN_BINDINGS])
  AC_SUBST([FORTRAN_WARNING_FLAGS])
  AM_CONDITIONAL([HAVE_MPI_F08], [echo "$FORTRAN_BINDINGS" | grep mpi_f08 >/dev/null])
])

# _GPUIO_FORTRAN_TRY(WHAT, FLAGS, STATEMENT, IF_IT_LINKS)
AC_DEFUN([_GPUIO_FORTRAN_TRY], [
  AC_MSG_CHECKING([whether $MPIFC takes $1])
  printf '%s\n' 'program probe' "$3" 'integer :: e' 'call MPI_Init(e)' 'end program' >conftest.f90
  AS_IF([$MPIFC $2 $FCFLAGS conftest.f90 -o conftest$EXEEXT >&AS_MESSAGE_LOG_FD 2>&1],
    [AC_MSG_RESULT([yes])
     $4],
    [AC_MSG_RESULT([no])])
  rm -f conftest.f90 conftest$EXEEXT
])
