# shellcheck shell=bash
# Sourced by the tests of this folder, which start in the build folder and then work in a scratch
# folder of their own.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(pwd -P)
scratch=$(mktemp -d "$build/scratch-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

export PATH=$build/src/tools:$PATH

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

# launch OPTION... PROGRAM...: see test/packaging/ctest/launch. Paths must be absolute.
launch() {
  (cd "$build" && "$here/../ctest/launch" "$@")
}

# expect STATUS COMMAND...: STATUS is a number or 'failure'. Leaves what was printed in $output.
expect() {
  local expected=$1 status=0
  shift
  echo "+ $*"
  output=$("$@" 2>&1) || status=$?
  echo "$output"
  [[ $status == "$expected" || ($expected == failure && $status != 0) ]] ||
    fail "exit status $status, expected $expected"
}

expect_in_output() {
  [[ $output == *"$1"* ]] || fail "the output lacks: $1"
}

expect_output() {
  [[ $output == "$1" ]] || fail "the output is not: $1"
}

# Sets $vendor to the software driver's, or to that of a real GPU.
find_vendor() {
  vendor=$TEST_GPU
  [[ $vendor == any ]] || return 0
  for vendor in cuda ze hip; do
    if gpuio-bench --gpu "$vendor" --print-device 2>/dev/null; then return; fi
  done
  skip "no GPU"
}
