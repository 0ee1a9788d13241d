# GPUIO_PROBE(WHAT, CPPFLAGS, LIBS, HEADER, STATEMENTS, VARIABLE)
# Sets VARIABLE to yes if a program links with these extra flags, else to no.
AC_DEFUN([GPUIO_PROBE], [
  AC_MSG_CHECKING([for $1])
  gpuio_saved_CPPFLAGS=$CPPFLAGS
  gpuio_saved_LIBS=$LIBS
  CPPFLAGS="$2 $CPPFLAGS"
  # -R is libtool's way to say -rpath, and newer compilers refuse it.
  LIBS="`echo " $3" | sed 's/ -R/ -Wl,-rpath,/g'` $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$4>]], [[$5]])], [$6=yes], [$6=no])
  CPPFLAGS=$gpuio_saved_CPPFLAGS
  LIBS=$gpuio_saved_LIBS
  AC_MSG_RESULT([$$6])
])

# GPUIO_ADD_INCLUDE(VARIABLE, FOLDER)
# Others' headers are system headers, so that their warnings are not ours. Naming /usr/include
# that way would break the C++ library's #include_next.
AC_DEFUN([GPUIO_ADD_INCLUDE], [
  AS_IF([test "$2" -ef /usr/include], [], [$1="$$1 -isystem $2"])
])
