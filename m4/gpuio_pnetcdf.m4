# GPUIO_PNETCDF: looks for a PnetCDF built on this MPI. Sets PNETCDF_CPPFLAGS and HAVE_PNETCDF.
# gpuio links no PnetCDF; PNETCDF_LIBS is for the tests, which do.
# It is not looked for unasked: one built on another MPI, as Debian's may be, would link too.
AC_DEFUN([GPUIO_PNETCDF], [
  AC_ARG_WITH([pnetcdf], [AS_HELP_STRING([--with-pnetcdf@<:@=DIR@:>@],
    [build libgpuio-pnetcdf.so for the PnetCDF in DIR @<:@default: no@:>@])],
    [], [with_pnetcdf=no])

  PNETCDF_LIBS=-lpnetcdf
  gpuio_pnetcdf_rpath=
  AS_CASE([$with_pnetcdf], [yes | no], [], [
    GPUIO_ADD_INCLUDE([PNETCDF_CPPFLAGS], [$with_pnetcdf/include])
    PNETCDF_LIBS="-L$with_pnetcdf/lib $PNETCDF_LIBS"
    gpuio_pnetcdf_rpath=-R$with_pnetcdf/lib
  ])

  gpuio_have_pnetcdf=no
  gpuio_pnetcdf_summary="no (see --with-pnetcdf)"
  AS_IF([test "$with_pnetcdf" != no], [
    # -R is libtool's option, not the compiler's.
    gpuio_pnetcdf_mpi_libs=`echo " $MPI_LIBS" | sed 's/ -R[[^ ]]*//g'`
    GPUIO_PROBE([PnetCDF], [$PNETCDF_CPPFLAGS $MPI_CPPFLAGS],
      [$PNETCDF_LIBS $gpuio_pnetcdf_mpi_libs], [pnetcdf.h],
      [return ncmpi_close(NC_GET_REQ_ALL);], [gpuio_have_pnetcdf])
  ])
  PNETCDF_LIBS="$PNETCDF_LIBS $gpuio_pnetcdf_rpath"

  AS_IF([test "$gpuio_have_pnetcdf" = yes], [gpuio_pnetcdf_summary=yes],
    [test "$with_pnetcdf" != no],
    [AC_MSG_ERROR([--with-pnetcdf was given, but PnetCDF does not link: see config.log])])
  AC_SUBST([PNETCDF_CPPFLAGS])
  AC_SUBST([PNETCDF_LIBS])
  AC_SUBST([gpuio_have_pnetcdf])
  AM_CONDITIONAL([HAVE_PNETCDF], [test "$gpuio_have_pnetcdf" = yes])
])
