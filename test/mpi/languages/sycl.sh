#!/usr/bin/env bash
# Usage, in a build folder, with a real GPU selected: sycl.sh
# shellcheck source=test/mpi/languages/common.sh
source "$(dirname "$0")/common.sh"

[[ -x $build/examples/reproducer-sycl ]] || skip "configure found no SYCL compiler"
find_vendor
expect 0 two_ranks gpuio-run "$build/examples/reproducer-sycl" "$scratch/out"
printf 'AAA\nBBB\n' | cmp - out
