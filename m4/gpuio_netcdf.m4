# GPUIO_CDF_LIBRARY(TITLE, name, NAME, CONFIG_PROGRAM, STATEMENTS)
# Looks for libname: in --with-name's folder, or else in the prefix that CONFIG_PROGRAM gives, or
# else where the compiler and the MPI do. Sets NAME_CPPFLAGS and HAVE_NAME. The wrapper links no such
# library; NAME_LIBS is for the tests and the benchmark, which do.
AC_DEFUN([GPUIO_CDF_LIBRARY], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2@<:@=DIR@:>@],
    [the prefix of a $1 that uses this MPI or none @<:@default: look for one@:>@])],
    [], [with_$2=check])
  AS_CASE([$with_$2], [no], [gpuio_folder=],
    [yes | check], [gpuio_folder=`$4 --prefix 2>/dev/null`], [gpuio_folder=$with_$2])

  $3_LIBS=-l$2
  gpuio_rpath=
  AS_IF([test -n "$gpuio_folder" && test "$gpuio_folder" != /usr], [
    GPUIO_ADD_INCLUDE([$3_CPPFLAGS], [$gpuio_folder/include])
    gpuio_libdir=$gpuio_folder/lib
    AS_IF([test -f "$gpuio_folder/lib64/lib$2.so"], [gpuio_libdir=$gpuio_folder/lib64])
    $3_LIBS="-L$gpuio_libdir $$3_LIBS"
    gpuio_rpath=-R$gpuio_libdir
  ])

  gpuio_have_$2=no
  gpuio_$2_summary="no (--without-$2)"
  AS_IF([test "$with_$2" != no], [
    gpuio_$2_summary="no (found none for this MPI; see --with-$2)"
    gpuio_saved_CPPFLAGS=$CPPFLAGS
    gpuio_saved_LIBS=$LIBS
    CPPFLAGS="$$3_CPPFLAGS $MPI_CPPFLAGS $CPPFLAGS"
    # -R is libtool's option, not the compiler's.
    LIBS=`echo " $$3_LIBS $gpuio_rpath $MPI_LIBS $LIBS" | sed 's/ -R/ -Wl,-rpath,/g'`
    AC_MSG_CHECKING([for $1])
    # One that was built on another MPI links too, and brings that MPI along.
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>
#include <$2.h>]], [[MPI_Finalize(); $5]])], [
      gpuio_mpis=`ldd ./conftest$EXEEXT 2>/dev/null | grep -c -E 'libmpi(ch)?\.so'`
      AS_IF([test "$gpuio_mpis" -le 1], [gpuio_have_$2=yes])
    ])
    AC_MSG_RESULT([$gpuio_have_$2])
    CPPFLAGS=$gpuio_saved_CPPFLAGS
    LIBS=$gpuio_saved_LIBS
  ])
  $3_LIBS="$$3_LIBS $gpuio_rpath"

  AS_IF([test "$gpuio_have_$2" = yes], [gpuio_$2_summary="yes $gpuio_folder"],
    [test "$with_$2" != no && test "$with_$2" != check],
    [AC_MSG_ERROR([--with-$2 was given, but no $1 links with this MPI alone: see config.log])])
  AC_SUBST([$3_CPPFLAGS])
  AC_SUBST([$3_LIBS])
  AC_SUBST([gpuio_have_$2])
  AM_CONDITIONAL([HAVE_$3], [test "$gpuio_have_$2" = yes])
])

AC_DEFUN([GPUIO_PNETCDF], [
  GPUIO_CDF_LIBRARY([PnetCDF], [pnetcdf], [PNETCDF], [pnetcdf-config],
    [return ncmpi_close(NC_GET_REQ_ALL);])
])

AC_DEFUN([GPUIO_NETCDF], [
  GPUIO_CDF_LIBRARY([netCDF], [netcdf], [NETCDF], [nc-config],
    [return nc_inq_format_extended(0, 0, 0);])
])
