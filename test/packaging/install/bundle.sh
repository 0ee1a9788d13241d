#!/usr/bin/env bash
# Usage, in a build folder: bundle.sh
#
# Makes a bundle and runs it where the source tree, the build and the system's MPI cannot be reached.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd -P)
build=$(pwd -P)

skip() {
  echo "skipped: $*"
  exit 77
}

if [[ ${1-} == --inside ]]; then
  cd "$2"
  for file in "${@:3}"; do mount --bind /dev/null "$file"; done
  mount -t tmpfs none "$build"
  mount -t tmpfs none "$root"
  if mpiexec -n 1 true 2>/dev/null; then echo "the system's MPI is still there" && exit 1; fi
  tar xf bundle.tar.xz
  gpuio-bundle/run --software --scale 0.005 -- -R \
    '\.(stream_order|settings|checkpoint\.linked|time_steps|fortran\.mpi\.gpuio-run)|hdf5.*example'
  ! LD_LIBRARY_PATH=gpuio-bundle/lib gpuio-bundle/source/build/src/tools/gpuio-info |
    grep -E '(libdeflate|ISA-L) +cannot load' || exit 1
  exit
fi

grep -q '^have_cuda=yes' test/packaging/ctest/configured.sh || skip "built without CUDA"
[[ $(ldd test/mpi/suite) == *libmpich.so* ]] || skip "needs Debian's MPICH"
unshare --map-root-user --mount true 2>/dev/null || skip "needs a mount namespace"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$root/scripts/bundle" --from "$build" "$scratch/bundle.tar.xz"
mapfile -t mpi < <(realpath "$(command -v mpiexec)" "$(command -v hydra_pmi_proxy)" \
  "$(command -v ctest)" "$(ldd test/mpi/suite | awk '$1 ~ /^libmpich\.so/ { print $3 }')")
mapfile -t codecs < <(src/tools/gpuio-info | awk '/^  (libdeflate|ISA-L) +\// { print $2 }')
unshare --map-root-user --mount "$0" --inside "$scratch" "${mpi[@]}" "${codecs[@]}"
grep -q '^100% tests passed' "$scratch/gpuio-report.txt"
grep -q ' x one copy to pinned' "$scratch/gpuio-report.txt"
grep -q ' x pinned' "$scratch/gpuio-report.txt"
grep -q '^  tiny-holes  ' "$scratch/gpuio-report.txt"
if [[ -f src/.libs/gpuio-bench-hdf5.so ]]; then
  grep -q '^hdf5-rough: ' "$scratch/gpuio-report.txt"
  grep -q '^hdf5-batch: ' "$scratch/gpuio-report.txt"
fi
