# GPUIO_HDF5: looks for a parallel HDF5 built on the MPI in use. Sets HDF5_CPPFLAGS and HAVE_HDF5.
# The door links no HDF5; HDF5_LIBS is for the tests, the example and the benchmark.
AC_DEFUN([GPUIO_HDF5], [
  AC_ARG_WITH([hdf5], [AS_HELP_STRING([--with-hdf5@<:@=DIR@:>@],
    [the prefix of a parallel HDF5 @<:@default: Debian's for the MPI in use@:>@])],
    [], [with_hdf5=check])

  gpuio_hdf5_libdir=
  AS_CASE([$with_hdf5], [no], [], [yes | check], [
    # Debian's HDF5 would bring Debian's MPI into a program that has another.
    AS_CASE([" $MPI_LIBS "],
      [*" -lmpich "*], [gpuio_hdf5_flavour=mpich],
      [*/usr/lib/*/openmpi/*], [gpuio_hdf5_flavour=openmpi],
      [gpuio_hdf5_flavour=none])
    AS_IF([test -d /usr/include/hdf5/$gpuio_hdf5_flavour], [
      GPUIO_ADD_INCLUDE([HDF5_CPPFLAGS], [/usr/include/hdf5/$gpuio_hdf5_flavour])
      gpuio_hdf5_libdir=/usr/lib/`$CC -print-multiarch`/hdf5/$gpuio_hdf5_flavour
    ])
  ], [
    GPUIO_ADD_INCLUDE([HDF5_CPPFLAGS], [$with_hdf5/include])
    gpuio_hdf5_libdir=$with_hdf5/lib
    AS_IF([test -f "$with_hdf5/lib64/libhdf5.so"], [gpuio_hdf5_libdir=$with_hdf5/lib64])
    gpuio_hdf5_rpath=-R$gpuio_hdf5_libdir
  ])
  HDF5_LIBS="${gpuio_hdf5_libdir:+-L$gpuio_hdf5_libdir} -lhdf5_hl -lhdf5"

  gpuio_have_hdf5=no
  gpuio_hdf5_summary="no (--without-hdf5)"
  AS_IF([test "$with_hdf5" != no], [
    GPUIO_PROBE([parallel HDF5], [$HDF5_CPPFLAGS $MPI_CPPFLAGS], [$HDF5_LIBS $MPI_LIBS], [hdf5.h],
      [return H5Pset_dxpl_mpio(0, H5FD_MPIO_COLLECTIVE) + H5Dwrite_chunk(0, 0, 0, 0, 0, 0);],
      [gpuio_have_hdf5])
    gpuio_hdf5_summary="no (no parallel HDF5 1.10.3 or later; Debian: libhdf5-mpich-dev)"
  ])
  AS_IF([test "$gpuio_have_hdf5" = yes], [gpuio_hdf5_summary="yes $gpuio_hdf5_libdir"],
    [test "$with_hdf5" != no && test "$with_hdf5" != check],
    [AC_MSG_ERROR([--with-hdf5 was given, but no parallel HDF5 program links: see config.log])])
  HDF5_LIBS="$HDF5_LIBS $gpuio_hdf5_rpath"
  AC_SUBST([HDF5_CPPFLAGS])
  AC_SUBST([HDF5_LIBS])
  AC_SUBST([gpuio_have_hdf5])
  AC_SUBST([gpuio_hdf5_libdir])
  AM_CONDITIONAL([HAVE_HDF5], [test "$gpuio_have_hdf5" = yes])
])
