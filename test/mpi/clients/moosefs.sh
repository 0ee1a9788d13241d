#!/usr/bin/env bash
# Usage: moosefs.sh BUILD_FOLDER PROGRAMS global|node [COMMAND...]
#
# Runs the random tests and the examples, or else COMMAND, with one rank on each client of a MooseFS
# whose locks are global or local to each client. See ./moosefs_cluster for PROGRAMS.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1") programs=$(realpath "$2") locks=$3

folder=$(mktemp -d)
trap '"$here/moosefs_cluster" stop "$folder" && rmdir "$folder"' EXIT
options=''
[[ $locks == global ]] || options=mfsnoposixlocks,mfsnobsdlocks
"$here/moosefs_cluster" start "$folder" "$programs" "$options"

# shellcheck source=test/mpi/clients/across.sh
source "$here/across.sh"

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
