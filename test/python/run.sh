#!/usr/bin/env bash
# Usage, in a build folder, with a driver selected:
#   run.sh alone | ranks | gpuio-run | example | swapped | pip | torch-cpu | torch-gpu | cupy | jax-cpu
#   run.sh speed [CASE [MIB]]
#
# Tests the Python package with $PYTHON, or else with the first python3 that has what a case needs.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../packaging/tools/common.sh"
tests=$(cd "$here/../../python" && pwd)
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$tests/../../python:$tests
export GPUIO_PREFIX=$scratch/prefix
mkdir prefix && ln -s "$build/src/.libs" prefix/lib

# find_python MODULE...
find_python() {
  local has='import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
  for python in ${PYTHON:+"$PYTHON"} python3 /usr/bin/python3; do
    ! "$python" -c "$has" "$@" 2>/dev/null || return 0
  done
  skip "found no Python with $*; set PYTHON"
}

find_python_with_mpi() {
  find_python h5py mpi4py
  ! "$python" -c 'import gpuio' 2>&1 | grep 'gpuio was built for' || skip "mpi4py has another ABI"
  TEST_OWN_MPI=$("$python" -c 'import mpi4py; mpi4py.rc.initialize = False
from mpi4py import MPI; print(MPI.Get_library_version().split("\n")[0])')
  export TEST_OWN_MPI
  [[ ! -x ${python%/*}/mpiexec ]] || export MPIEXEC=${python%/*}/mpiexec
}

three_ranks() {
  launch --ranks 3 --preload test/fakes/preload/.libs/libyield.so env --chdir="$scratch" "$@"
}

case $1 in
  alone) find_python h5py && "$python" "$tests/alone.py" "${@:2}" ;;
  ranks) find_python_with_mpi && three_ranks "$python" "$tests/ranks.py" "${@:2}" ;;
  gpuio-run) find_python_with_mpi && three_ranks gpuio-run "$python" "$tests/ranks.py" ;;
  example)
    find_python_with_mpi
    three_ranks "$python" "$tests/../../examples/heat.py" heat.h5 10
    # Nothing but the file can lead from step 10 to step 20.
    "$python" -c 'import h5py; h5py.File("heat.h5", "r+")["u"][...] *= 2'
    launch --ranks 2 "$python" "$tests/../../examples/heat.py" "$scratch/heat.h5" 20
    "$python" -c 'import h5py, numpy as np
u = np.zeros((64, 48))
u[0] = 2 * np.arange(48)
for _ in range(20):
    u += 0.25 * (np.roll(u, 1, 0) - 2 * u + np.roll(u, -1, 0))
np.testing.assert_array_equal(h5py.File("heat.h5")["u"], u)'
    ;;
  swapped)
    find_python_with_mpi
    asked=$(LD_PRELOAD=$build/src/.libs/libgpuio.so "$python" -c 'import ctypes
ctypes.CDLL(None).MPI_Get_library_version(text := ctypes.create_string_buffer(8192), b"....")
print(text.value.decode().split("\n")[0])')
    [[ $asked != "$TEST_OWN_MPI" ]] || skip "mpi4py uses the MPI that gpuio was built for"
    expect failure env LD_PRELOAD="$build/src/.libs/libgpuio.so" "$python" -c 'import gpuio'
    expect_in_output "in place of mpi4py's"
    expect_in_output "run: gpuio-run python"
    ;;
  pip)
    find_python numpy pip setuptools.command.bdist_wheel
    command -v git >/dev/null || skip "no git"
    git init --quiet source
    cp -r "$tests"/../../{python,pyproject.toml} source && chmod -R u+w source
    git -C source add .
    git -C source -c user.name=test -c user.email=test@example.org commit --quiet --message test
    export PYTHONPATH=$scratch/site
    for source in "git+file://$scratch/source" ./source/python; do
      rm -rf site
      expect 0 "$python" -m pip install --no-index --no-build-isolation --no-deps --target site "$source"
      expect 0 "$python" -c 'import gpuio; print("gpuio-run", gpuio.__version__)'
      expect_output "$(gpuio-run --version)"
      [[ -f site/gpuio/py.typed ]] || fail "it is not marked as typed"
    done
    python=$("$python" -c 'import sys; print(sys.executable)')
    ! "$python" -c 'import ctypes; ctypes.CDLL("libgpuio.so.0")' 2>/dev/null ||
      skip "the rest needs a system without gpuio"
    expect failure env --unset=GPUIO_PREFIX PATH=/nonexistent "$python" -c 'import gpuio'
    expect_in_output "make install && export GPUIO_PREFIX="
    ;;
  torch-* | cupy | jax-cpu) find_python h5py "${1%-*}" && "$python" "$tests/frameworks.py" "$1" ;;
  speed) find_python h5py && "$python" "$tests/speed.py" "${@:2}" ;;
  *) fail "unknown case $1" ;;
esac
