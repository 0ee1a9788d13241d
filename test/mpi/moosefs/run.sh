#!/usr/bin/env bash
# Usage: run.sh BUILD_FOLDER PROGRAMS global|node [COMMAND...]
#
# Runs the random tests and the examples, or else COMMAND, with one rank on each client of a MooseFS
# whose locks are global or local to each client. See ./cluster for PROGRAMS.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1") programs=$(realpath "$2") locks=$3
cd "$build"

folder=$(mktemp -d)
trap '"$here/cluster" stop "$folder" && rmdir "$folder"' EXIT
options=''
[[ $locks == global ]] || options=mfsnoposixlocks,mfsnobsdlocks
"$here/cluster" start "$folder" "$programs" "$options"

driver=ze
! grep -q '^have_cuda=yes' test/packaging/ctest/configured.sh || driver=cuda

# Each rank is a node, and names its files from its own client's folder.
across() {
  echo "== $*"
  # shellcheck disable=SC2016 # The inner shell expands it.
  "$here/../../packaging/ctest/launch" --driver $driver --ranks 2 --timeout "${TEST_TIMEOUT:-300}" \
    --preload test/fakes/preload/.libs/libyield.so --preload test/fakes/preload/.libs/libfile_spy.so \
    --env MPIR_CVAR_NUM_CLIQUES=2 --env TMPDIR=. \
    --env "TEST_CLIENT_LOCKS=$locks" sh -c 'cd "$0/$PMI_RANK" && exec "$@"' "$folder" \
    "${GPUIO_RUN:-$build/src/tools/gpuio-run}" "$@"
}

if (($# > 3)); then
  across "${@:4}"
  exit
fi

TEST_CASES=56 across "$build/test/mpi/suite" \
  --gtest_filter='AnyFileSystem.*:RandomHistories.*:Random.Calls*'

for example in reproducer checkpoint hdf5-checkpoint; do
  program=$build/examples/$example-$driver
  if [[ ! -x $program ]]; then
    echo "skipped: $program was not built"
    continue
  fi
  across "$program" $example
  for client in 0 1; do
    case $example in
      reproducer) printf 'AAA\nBBB\n' | cmp - "$folder/$client/$example" ;;
      checkpoint) perl -e 'print pack("d*", 0 .. 2 * 96**3 - 1)' | cmp - "$folder/$client/$example" ;;
    esac
  done
done
