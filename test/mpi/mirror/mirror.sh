#!/usr/bin/env bash
# Usage, in a build folder, with a driver selected: mirror.sh CASE
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

mirror=(--preload "$build/test/mpi/mirror/.libs/libmirror.so" --env "TEST_MIRROR_REPORT=$scratch/report")

host_program() {
  launch --timeout 60 --preload "$build/test/fakes/preload/.libs/libyield.so" --env "TMPDIR=$scratch" \
    "${@:2}" "$build/test/mpi/mirror/host_program" "$1"
}

case_with_gpuio() {
  find_vendor
  host_program --all --ranks 2 "${mirror[@]}" --preload "$build/src/.libs/libgpuio.so" >made
  [[ $(wc -l <made) == 2 ]] || fail "not every rank finished"
  diff made report || fail "the calls made (<) are not the calls mirrored (>)"
  echo "each rank mirrored $(head -n 1 report) calls"
}

case_without_gpuio() {
  expect 0 host_program --simple --ranks 1
  expect failure host_program --simple --ranks 1 "${mirror[@]}"
  expect_in_output "Bad address"
}

"case_$1"
