#!/usr/bin/env bash
# Usage, in a build folder, with a driver selected: python.sh stock|gpuio-run|example
#
# It uses the first of $PYTHON, the python3 beside mpiexec and the one on PATH whose mpi4py loads
# the build's MPI.
# shellcheck source=test/mpi/languages/common.sh
source "$(dirname "$0")/common.sh"
examples=$here/../../../examples
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$examples${PYTHONPATH:+:$PYTHONPATH}

find_python() {
  local configured_mpiexec='' mpi maps
  # shellcheck source=/dev/null
  source "$build/test/packaging/ctest/configured.sh"
  mpi=$(ldd "$build/src/.libs/libgpuio.so" | awk '$1 ~ /^libmpi(ch)?\.so/ { print $3 }')
  [[ -n $mpi ]] || skip "cannot tell which MPI library this build uses"
  mpi=$(realpath "$mpi")
  for python in ${PYTHON:+"$PYTHON"} "$(dirname "${configured_mpiexec%% *}")/python3" python3; do
    maps=$("$python" -c 'import mpi4py; mpi4py.rc.initialize = False
import mpi4py.MPI; print(open("/proc/self/maps").read())' 2>/dev/null) || continue
    [[ $maps != *"$mpi"* ]] || return 0
  done
  skip "found no Python whose mpi4py uses $mpi; set PYTHON"
}

find_vendor
[[ $vendor == cuda ]] || skip "the arrays are CUDA's"
find_python

# With -m mpi4py, an exception ends the other rank too.
arrays=("$python" -m mpi4py "$here/../../mpi/languages/arrays.py" "$scratch")
case $1 in
  stock)
    expect failure two_ranks "${arrays[@]}"
    expect_unwritten independent.out
    ;;
  gpuio-run)
    expect 0 two_ranks gpuio-run "${arrays[@]}"
    expect_verified {independent,view,collective,nonblocking,nonblocking_collective}.out \
      {ordered,one_host_rank}.out
    ;;
  example)
    # CuPy and PyTorch run kernels, which the software driver cannot.
    library=(device_array)
    [[ $TEST_GPU != any ]] || library=()
    expect 0 two_ranks gpuio-run "$python" "$examples/interleave.py" "$scratch/out" "${library[@]}"
    expect_verified out
    ;;
  *) fail "unknown case $1" ;;
esac
