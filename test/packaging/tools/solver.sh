#!/usr/bin/env bash
# solver.sh CASE: what write-behind does to an unchanged program, to the end of its process.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/common.sh"
find_vendor

# solve PROGRAM [VARIABLE=VALUE]...: the last drains are still running when the program ends.
solve() {
  launch --ranks 2 --preload test/fakes/preload/.libs/libstriped_fs.so env "TEST_FS_DIR=$scratch" \
    TEST_FS_LATENCY=20000 GPUIO_WAIT_AT_CLOSE=false "${@:2}" gpuio-run --write-behind 8M \
    "$build/examples/$1-$vendor" "$scratch/field" 1 1
}

needs() {
  [[ -x $build/examples/$1-$vendor ]] || skip "$1 was not built for $vendor"
}

expect_step() {
  perl -e "print pack('i', $1) x (2 << 18)" | cmp - "$2"
}

case_finalize_drains() {
  needs solver
  expect 0 solve solver
  for step in {1..6}; do expect_step "$step" "field.$step"; done
}

case_hdf5() {
  needs hdf5-solver
  command -v h5dump >/dev/null || skip "no h5dump"
  expect 0 solve hdf5-solver TEST_FS_LATENCY=2000
  for step in {1..6}; do
    expect 0 h5dump --dataset=field --binary=NATIVE --output=values "field.$step"
    expect_step "$step" values
  done
}

case_late_failure() {
  needs solver
  expect failure solve solver TEST_FS_FULL_AT=2000000
  expect_in_output "$scratch/field."
  expect_in_output 'No space left on device'
}

"case_$1"
