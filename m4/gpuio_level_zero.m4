# GPUIO_LEVEL_ZERO: looks for level_zero/ze_api.h. Sets ZE_CPPFLAGS, HAVE_ZE and GPUIO_HAVE_ZE.
# gpuio links no loader; ZE_LIBS and HAVE_ZE_LIBS are for the examples, which do.
AC_DEFUN([GPUIO_LEVEL_ZERO], [
  AC_ARG_WITH([level-zero], [AS_HELP_STRING([--with-level-zero@<:@=DIR@:>@],
    [the prefix that has include/level_zero/ze_api.h @<:@default: the system's@:>@])],
    [], [with_level_zero=check])

  ZE_LIBS=-lze_loader
  AS_CASE([$with_level_zero], [yes | no | check], [], [
    GPUIO_ADD_INCLUDE([ZE_CPPFLAGS], [$with_level_zero/include])
    ZE_LIBS="-L$with_level_zero/lib -L$with_level_zero/lib64 $ZE_LIBS"
  ])

  gpuio_have_ze=no
  gpuio_have_ze_libs=no
  gpuio_ze_summary="no (--without-level-zero)"
  AS_IF([test "$with_level_zero" != no], [
    GPUIO_PROBE([level_zero/ze_api.h], [$ZE_CPPFLAGS], [], [level_zero/ze_api.h],
      [return ZE_RESULT_SUCCESS;], [gpuio_have_ze])
    gpuio_ze_summary="no (no level_zero/ze_api.h; Debian: libze-dev)"
  ])

  AS_IF([test "$gpuio_have_ze" = yes], [
    gpuio_ze_summary=yes
    AC_DEFINE([GPUIO_HAVE_ZE], [1], [Define if level_zero/ze_api.h is available.])
    GPUIO_PROBE([libze_loader, for the examples], [$ZE_CPPFLAGS], [$ZE_LIBS], [level_zero/ze_api.h],
      [return zeInit(0);], [gpuio_have_ze_libs])
  ], [test "$with_level_zero" != no && test "$with_level_zero" != check],
    [AC_MSG_ERROR([--with-level-zero was given, but there is no level_zero/ze_api.h])])
  AC_SUBST([ZE_CPPFLAGS])
  AC_SUBST([ZE_LIBS])
  AC_SUBST([gpuio_have_ze])
  AM_CONDITIONAL([HAVE_ZE], [test "$gpuio_have_ze" = yes])
  AM_CONDITIONAL([HAVE_ZE_LIBS], [test "$gpuio_have_ze_libs" = yes])
  AM_CONDITIONAL([HAVE_CUDA_OR_ZE_LIBS], [test "$gpuio_have_cuda_libs$gpuio_have_ze_libs" != nono])
])
