# shellcheck shell=bash
# Sourced with $build, $locks and $folder set, where a file system is mounted on $folder/0 and $folder/1.
launch=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../packaging/ctest" && pwd)/launch
driver=ze
! grep -q '^have_cuda=yes' "${build:?}/test/packaging/ctest/configured.sh" || driver=cuda

# across COMMAND...: each of two ranks is a node, and names its files from its own client's folder.
across() {
  echo "== $*"
  # shellcheck disable=SC2016 # The inner shell expands it.
  env --chdir="$build" "$launch" --driver $driver --ranks 2 --timeout "${TEST_TIMEOUT:-300}" \
    --preload test/fakes/preload/.libs/libyield.so --preload test/fakes/preload/.libs/libfile_spy.so \
    --env MPIR_CVAR_NUM_CLIQUES=2 --env TMPDIR=. \
    --env "TEST_CLIENT_LOCKS=${locks:?}" sh -c 'cd "$0/$PMI_RANK" && exec "$@"' "${folder:?}" \
    "${GPUIO_RUN:-$build/src/tools/gpuio-run}" "$@"
}
