#!/usr/bin/env bash
# Usage, in a build folder, with a driver selected:
#   fortran.sh mpif|mpi|mpi_f08 stock|gpuio-run|linked
#   fortran.sh example
# shellcheck source=test/mpi/languages/common.sh
source "$(dirname "$0")/common.sh"
find_vendor

if [[ $1 == example ]]; then
  [[ $vendor == cuda ]] || skip "the example is for CUDA"
  [[ -x $build/examples/columns-cuda ]] || skip "configure found no mpi_f08, or no libcuda"
  expect 0 two_ranks gpuio-run "$build/examples/columns-cuda" "$scratch/out"
  expect_verified out
  exit
fi

binding=$1 way=$2
stock=$build/test/mpi/languages/stock-$binding
[[ -x $stock ]] || skip "configure found no Fortran wrapper that compiles $binding"

case $way in
  stock)
    expect failure two_ranks "$stock" "$scratch"
    expect_unwritten independent.out
    exit
    ;;
  gpuio-run) expect 0 two_ranks gpuio-run "$stock" "$scratch" ;;
  linked) expect 0 two_ranks "$build/test/mpi/languages/linked-$binding" "$scratch" ;;
  *) fail "unknown way $way" ;;
esac
expect_verified {independent,view,collective,nonblocking,nonblocking_collective,split,ordered}.out
