# GPUIO_GTEST: looks for GoogleTest. Sets GTEST_CFLAGS, GTEST_LIBS (no main) and HAVE_GTEST.
AC_DEFUN([GPUIO_GTEST], [
  AC_ARG_WITH([gtest], [AS_HELP_STRING([--without-gtest], [do not build the tests that need GoogleTest])],
    [], [with_gtest=check])
  AC_ARG_VAR([GTEST_CFLAGS], [compiler flags for GoogleTest, overriding pkg-config])
  AC_ARG_VAR([GTEST_LIBS], [linker flags for GoogleTest, overriding pkg-config])

  gpuio_have_gtest=no
  gpuio_gtest_summary="no (--without-gtest)"
  AS_IF([test "$with_gtest" != no], [
    : "${GTEST_CFLAGS:=`pkg-config --cflags gtest 2>/dev/null`}"
    : "${GTEST_LIBS:=`pkg-config --libs gtest 2>/dev/null || echo -lgtest -pthread`}"
    GPUIO_PROBE([GoogleTest], [-std=c++17 $GTEST_CFLAGS], [$GTEST_LIBS], [gtest/gtest.h],
      [return RUN_ALL_TESTS();], [gpuio_have_gtest])
    gpuio_gtest_summary="no (most tests are not built; Debian: libgtest-dev)"
  ])

  AS_IF([test "$gpuio_have_gtest" = yes], [gpuio_gtest_summary=yes],
    [test "$with_gtest" = yes], [AC_MSG_ERROR([--with-gtest was given, but GoogleTest does not link])])
  AC_SUBST([gpuio_have_gtest])
  AM_CONDITIONAL([HAVE_GTEST], [test "$gpuio_have_gtest" = yes])
])
