# shellcheck shell=bash
# As test/packaging/tools/common.sh, but the tests work outside the checkout.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../tools/common.sh"
[[ -f $build/Makefile ]] || skip "no Makefile to install with"
unset MAKEFLAGS MAKELEVEL

# shellcheck disable=SC2034 # The tests use it.
checkout=$(cd "$here/../../.." && pwd)
outside=$(cd "$(mktemp -d)" && pwd -P)
trap 'chmod -R u+w "$scratch" "$outside"; rm -rf "$scratch" "$outside"' EXIT
cd "$outside" || exit

# configured VARIABLE: its value in the Makefile.
configured() {
  make -s -C "$build" --eval "print-variable: ; @echo \$($1)" print-variable
}

# Sets $gpu_flags and $gpu_libraries, with which examples/device_memory.h compiles for $TEST_GPU.
# shellcheck disable=SC2034 # The tests use them.
use_gpu_flags() {
  case $TEST_GPU in
    cuda) gpu_flags="-DUSE_CUDA $(configured CUDA_CPPFLAGS)" gpu_libraries=$(configured CUDA_LIBS) ;;
    ze) gpu_flags="-DUSE_LEVEL_ZERO $(configured ZE_CPPFLAGS)" gpu_libraries=$(configured ZE_LIBS) ;;
  esac
  [[ -x $build/examples/reproducer-$TEST_GPU ]] || skip "no $TEST_GPU library to link the example with"
}
