# shellcheck shell=bash
# An MPICH with the ROMIO driver, and nothing preloaded. It runs the programs of the werror build.
# shellcheck source=scripts/lib/mpich_source.sh
source "${root:?}/scripts/lib/mpich_source.sh"
prefix=${builds:?}/mpich-prefix
pristine=$builds/mpich-pristine
programs=$builds/mpich-tests

if ! has_command apt-get || ! werror_is_for_debians_mpich; then
  add_check romio-driver/all sh -c "echo 'skipped: needs apt-get and the mpich of Debian' && exit 77"
  return
fi

reuse_objects mpich-gpuio src
BUILD_DIR=$builds "$root/scripts/build-mpich" "$prefix"

unpack_mpich "$pristine"
say "Building MPICH's own I/O tests in $programs"
quietly "$programs/make.log" make -C "$programs" -j "$JOBS" -f "$root/test/mpi/romio/programs.mk" \
  SOURCE="$pristine" MPICC="$(command -v mpicc.mpich || echo mpicc)"

add_to_suite "set(GPUIO_TEST_PREFIX romio-driver/)" "set(GPUIO_BUILD_DIR [[$builds/werror]])" \
  "gpuio_add_graft_tests([[$pristine]])" \
  "gpuio_add_driver_tests([[$prefix]])" \
  "gpuio_add_romio_tests([[$programs]] [[$prefix]])"

require_packages clang-tidy
add_check lint/romio-driver "$root/test/mpi/adio/lint_driver" "$builds"
