#!/usr/bin/env bash
# Usage, in a build folder: benchmarks.sh CASE. Tests scripts/run-ior and scripts/run-h5perf.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

top=$here/../../..
fake=$top/test/mpi/languages/fake_benchmark
export FAKE_CALLS=$scratch/calls
driver=ze
[[ ! -d $build/test/fakes/drivers/cuda/.libs ]] || driver=cuda

# run ior|h5perf ARGUMENT...
run() {
  "$top/scripts/run-$1" --build "$build" --driver "$driver" --ranks 1 --timeout 60 "${@:2}"
}

expect_row() {
  tr -s ' ' <<<"$output" | grep -qxF "$1" || fail "the table lacks the row: $1"
}

# refused WORDS ior|h5perf ARGUMENT...
refused() {
  expect 1 run "${@:2}"
  expect_in_output "$1"
}

case_usage() {
  expect 0 run ior --help
  expect_in_output "Usage: scripts/run-ior"
  refused "no program given" ior
  refused "--ranks needs a value" ior --ranks
  refused "--ranks is a positive number" ior --ranks 0 "$fake"
  refused "cannot run" ior "$scratch/absent"
  refused "holds no build" ior --build "$scratch" "$fake"
  refused "no such configuration: absent" ior "$fake" absent
  grep -v check "$top/ior-configs/easy.ior" >unchecked.ior
  refused "verifies nothing" ior "$fake" unchecked.ior
  refused "does not answer as IOR does" ior true
  refused "without GPUDirect" ior --buffers own "$fake"
  refused "nothing was run" ior "$fake" hdf5-collective
  refused "no such case: absent" h5perf "$fake" absent
  refused "no device buffers of its own" h5perf --buffers own "$fake"
  [[ ! -e calls ]] || fail "a refused command ran the benchmark"
}

case_configs() {
  local file setting
  for file in "$top"/ior-configs/*.ior; do
    for setting in writeFile readFile checkWrite checkRead; do
      grep -qx " *$setting=1" "$file" || fail "$file lacks $setting=1"
    done
  done
}

case_ior_table() {
  # A software driver runs no kernels, so GPUDirect support must make no difference.
  FAKE_HELP=--gpuDirect expect 0 run ior "$fake" easy hdf5-collective
  expect_in_output "mirrored at each MPI-IO call"
  expect_in_output "a software driver"
  expect_row "easy 100.50 200.25 30.50 40.25 verified"
  expect_row "hdf5-collective - - - - skipped (this IOR has no HDF5)"
  [[ $(ls) == calls ]] || fail "it left files behind"
}

case_ior_own_buffers() {
  FAKE_HELP=--gpuDirect expect 0 run ior --buffers own "$fake" hard
  expect_in_output "the program's own"
  expect_row "hard 100.50 200.25 30.50 40.25 verified"
  [[ $(grep -e '-l t -O allocateBufferOnGPU=3 --gpuDirect$' calls | cut -d ' ' -f 1) == device ]] ||
    fail "the GPU options did not go to the device run alone"
}

case_ior_failures() {
  FAKE_FAULT=device:wrong expect 1 run ior "$fake" easy hard
  expect_in_output "Incorrect data"
  expect_row "easy 100.50 200.25 - - FAILED (device: wrong data)"
  expect_row "hard 100.50 200.25 - - FAILED (device: wrong data)"
  FAKE_FAULT=host:wrong expect 1 run ior "$fake" easy
  expect_row "easy - - 30.50 40.25 FAILED (host: wrong data)"
  FAKE_FAULT=device:crash refused "device: exit status" ior "$fake" easy
  FAKE_FAULT=device:silent refused "device: no rates" ior "$fake" easy
  FAKE_FAULT=device:unmirrored refused "device: no call was mirrored" ior "$fake" easy
}

case_h5perf() {
  expect 0 run h5perf "$fake" hdf5-chunked
  expect_row "hdf5-chunked 100.50 200.25 30.50 40.25 verified"
  [[ $(grep -ce ' -D v ' calls) == 2 ]] || fail "verification was not on in both runs"
  FAKE_FAULT=device:wrong refused "FAILED (device: wrong data)" h5perf "$fake" hdf5-chunked
}

"case_$1"
