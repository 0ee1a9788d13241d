# GPUIO_CODEC(name, NAME, HEADER, STATEMENTS, DEBIAN_PACKAGE)
# Looks for a codec's header, and defines GPUIO_HAVE_NAME. The core loads the library itself when it
# first meets a compressed dataset, so a program that has none needs none.
AC_DEFUN([GPUIO_CODEC], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1],
    [do not compress with $1 @<:@default: do if the compiler finds $3@:>@])],
    [], [with_$1=check])
  gpuio_have_$1=no
  gpuio_$1_summary="no (--without-$1)"
  AS_CASE([$with_$1], [no], [], [yes | check], [
    GPUIO_PROBE([$3], [], [], [$3], [$4], [gpuio_have_$1])
    gpuio_$1_summary="no (no $3; Debian: $5)"
  ], [AC_MSG_ERROR([--with-$1 takes no folder: give -I in CPPFLAGS, and -Wl,-rpath in LDFLAGS])])
  AS_IF([test "$gpuio_have_$1" = yes], [
    AC_DEFINE([GPUIO_HAVE_$2], [1], [Whether $3 was found.])
    gpuio_$1_summary="yes (loaded at run time)"
  ], [test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 was given, but $3 is missing or too old])])
])

AC_DEFUN([GPUIO_CODECS], [
  GPUIO_CODEC([zlib], [ZLIB], [zlib.h], [return sizeof &deflateReset;], [zlib1g-dev])
  GPUIO_CODEC([libdeflate], [LIBDEFLATE], [libdeflate.h],
    [return sizeof &libdeflate_zlib_decompress;], [libdeflate-dev])
  GPUIO_CODEC([isal], [ISAL], [isa-l/igzip_lib.h], [return ISAL_DEF_LVL2_DEFAULT;], [libisal-dev])
  GPUIO_CODEC([zstd], [ZSTD], [zstd.h], [return sizeof &ZSTD_compressCCtx;], [libzstd-dev])
  AS_IF([test "$gpuio_have_zlib$gpuio_have_libdeflate" = yesyes],
    [gpuio_have_deflate=yes], [gpuio_have_deflate=no])
  AC_SUBST([gpuio_have_deflate])
  AM_CONDITIONAL([HAVE_DEFLATE], [test "$gpuio_have_deflate" = yes])
])
