# GPUIO_MPI: sets MPI_CPPFLAGS, MPI_LIBS and MPIEXEC from the wrapper MPICXX.
#
# The wrapper is only asked for its flags. Compiling with it would link the MPI into everything,
# the launcher and the software drivers included.
AC_DEFUN([GPUIO_MPI], [
  AC_ARG_VAR([MPICXX], [the MPI's C++ compiler wrapper])
  AC_ARG_VAR([MPIEXEC], [the MPI's launcher, for the tests; by default the one beside MPICXX])
  AC_ARG_VAR([MPI_CPPFLAGS], [preprocessor flags for an MPI whose wrapper has no -show])
  AC_ARG_VAR([MPI_LIBS], [linker flags for an MPI whose wrapper has no -show])

  AS_IF([test -z "$MPICXX"], [AC_PATH_PROGS([MPICXX], [mpicxx mpic++ mpicxx.mpich])])
  AS_IF([test -n "$MPI_LIBS"], [gpuio_mpi_summary=$MPI_LIBS], [_GPUIO_MPI_ASK_WRAPPER])
  MPI_CPPFLAGS="$MPI_CPPFLAGS -DMPICH_SKIP_MPICXX -DOMPI_SKIP_MPICXX"

  GPUIO_PROBE([MPI-IO], [$MPI_CPPFLAGS], [$MPI_LIBS], [mpi.h],
    [return PMPI_File_iwrite_all(MPI_FILE_NULL, 0, 0, MPI_BYTE, 0);], [gpuio_have_mpi])
  AS_IF([test "$gpuio_have_mpi" = no],
    [AC_MSG_ERROR([cannot link an MPI 3.1 program with $MPI_CPPFLAGS $MPI_LIBS: see config.log])])

  # Unlike -Wl,-rpath, libtool hands -R on to whatever links our libraries.
  for gpuio_folder in $gpuio_mpi_private_folders; do
    MPI_LIBS="$MPI_LIBS -R$gpuio_folder"
  done

  AS_IF([test -z "$MPIEXEC"], [
    # Debian tells its MPIs apart by suffix: mpicxx.mpich goes with mpiexec.mpich.
    MPIEXEC=`command -v "$MPICXX" | sed 's,/mpi[[^/.]]*\(\.[[^/]]*\)*$,/mpiexec\1,'`
    AS_CASE([$MPIEXEC], [*/mpiexec*], [test -x "$MPIEXEC" || MPIEXEC=mpiexec], [MPIEXEC=mpiexec])
    AS_IF([test "$gpuio_cray" = yes && ! command -v mpiexec >/dev/null], [MPIEXEC=srun])
  ])
])

AC_DEFUN([_GPUIO_MPI_ASK_WRAPPER], [
  AS_IF([test -z "$MPICXX"],
    [AC_MSG_ERROR([found no mpicxx: install an MPI (Debian: libmpich-dev), or set MPICXX])])
  AS_IF([test "$gpuio_cray" = yes], [GPUIO_CRAY_MPI_FLAGS([gpuio_mpi_command])],
    [gpuio_mpi_command=`$MPICXX -show 2>&AS_MESSAGE_LOG_FD`], [],
    [AC_MSG_ERROR(['$MPICXX -show' failed: correct MPICXX, or set MPI_CPPFLAGS and MPI_LIBS])])

  for gpuio_flag in $gpuio_mpi_command; do
    gpuio_folder=${gpuio_flag#-?}
    AS_CASE([$gpuio_flag],
      [-I*], [GPUIO_ADD_INCLUDE([MPI_CPPFLAGS], [$gpuio_folder])],
      [-D*], [MPI_CPPFLAGS="$MPI_CPPFLAGS $gpuio_flag"],
      [-lmpi*cxx | -lmpi++], [],
      [-L/usr/lib | -L/usr/lib64 | -L/usr/lib/*-linux-gnu], [],
      [-L*], [MPI_LIBS="$MPI_LIBS $gpuio_flag"
              gpuio_mpi_private_folders="$gpuio_mpi_private_folders $gpuio_folder"],
      [-l* | -Wl,*], [MPI_LIBS="$MPI_LIBS $gpuio_flag"])
  done
  gpuio_mpi_summary="$MPICXX (`echo $MPI_LIBS`)"
])
