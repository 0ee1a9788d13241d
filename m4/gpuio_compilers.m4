# GPUIO_COMPILERS: finds CC and CXX, and sets the warning and optimisation flags.
#
# The default optimisation goes into OPTIMIZE_*FLAGS instead of CFLAGS and CXXFLAGS. Those two come
# last on a command line, where they would override the flags of the tests.
AC_DEFUN([GPUIO_COMPILERS], [
  AC_REQUIRE([_GPUIO_DEFAULT_OPTIMIZATION])
  AC_REQUIRE([AC_PROG_CC])
  AC_REQUIRE([AC_PROG_CXX])
  AC_REQUIRE([AM_PROG_AR])

  AC_LANG_PUSH([C++])
  gpuio_saved_CXXFLAGS=$CXXFLAGS
  CXXFLAGS="-std=c++17 $CXXFLAGS"
  AC_MSG_CHECKING([whether $CXX compiles C++17])
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <filesystem>]], [[return std::filesystem::exists("/");]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([gpuio needs a C++17 compiler, such as GCC 9 or later: set CXX])])
  CXXFLAGS=$gpuio_saved_CXXFLAGS
  AC_LANG_POP([C++])

  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  WARNING_FLAGS="-Wall -Wextra"
  AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
  AC_SUBST([WARNING_FLAGS])
])

AC_DEFUN([_GPUIO_DEFAULT_OPTIMIZATION], [
  AS_IF([test -z "${CFLAGS+set}"], [CFLAGS= OPTIMIZE_CFLAGS="-O2 -g"])
  AS_IF([test -z "${CXXFLAGS+set}"], [CXXFLAGS= OPTIMIZE_CXXFLAGS="-O2 -g"])
  AC_SUBST([OPTIMIZE_CFLAGS])
  AC_SUBST([OPTIMIZE_CXXFLAGS])
])
