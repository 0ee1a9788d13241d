# GPUIO_DEPENDENCY_OPTIONS: sets DEPENDENCY_OPTIONS to the --with and --without options that
# configure was given, quoted for a shell, so that `make distcheck` can repeat them.
AC_DEFUN([GPUIO_DEPENDENCY_OPTIONS], [
  gpuio_keep_with_options() {
    for gpuio_option; do
      AS_CASE([$gpuio_option], [--with*], [DEPENDENCY_OPTIONS="$DEPENDENCY_OPTIONS '$gpuio_option'"])
    done
  }
  DEPENDENCY_OPTIONS=
  eval "gpuio_keep_with_options $ac_configure_args"
  AC_SUBST([DEPENDENCY_OPTIONS])
])
