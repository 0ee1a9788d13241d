# GPUIO_TOOL_HEADERS: requires the two header-only libraries of the tools. The preloaded libraries
# use neither.
AC_DEFUN([GPUIO_TOOL_HEADERS], [
  GPUIO_REQUIRE_HEADER([CLI/Version.hpp], [CLI11], [libcli11-dev])
  GPUIO_REQUIRE_HEADER([nlohmann/json_fwd.hpp], [nlohmann/json], [nlohmann-json3-dev])
])

AC_DEFUN([GPUIO_REQUIRE_HEADER], [
  AC_CHECK_HEADER([$1], [],
    [AC_MSG_ERROR([the tools need $2 (Debian: $3); install it, or name its include folder in CPPFLAGS])], [/**/])
])
