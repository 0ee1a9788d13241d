#!/usr/bin/env bash
# Usage, in a build folder: graft.sh SOURCE CASE
# Tests adio/graft on a copy of SOURCE, an MPICH source tree without the driver.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

graft=$here/../../../adio/graft
romio=tree/src/mpi/romio
mkdir tree
(cd "$1" && cp -R --parents maint/version.m4 src/mpi/{romio,request,errhan,init} "$scratch/tree")

# Times count too: make would rebuild a file that was written again with the same bytes.
fingerprint() {
  find tree -printf '%p %T@\n' -type f -exec cksum {} + | sort
}

# leaves_unchanged STATUS MESSAGE
leaves_unchanged() {
  fingerprint >before
  expect "$1" "$graft" tree
  expect_in_output "$2"
  fingerprint | diff before - || fail "the tree has changed"
}

case_twice() {
  expect 0 "$graft" tree
  expect_in_output "Added the gpu driver"
  cmp "$here/../../../adio/ad_gpu/ad_gpu.c" $romio/adio/ad_gpu/ad_gpu.c
  grep -q ADIOI_GPU_Stack $romio/mpi-io/*.c || fail "MPI_File_open has no hook"
  leaves_unchanged 0 "has the gpu driver already"
}

case_other_release() {
  expect 0 "$graft" tree
  sed -i 's|\(ad_gpu.h"\).*|\1|' $romio/mpi-io/mpioimpl.h
  leaves_unchanged failure "has the driver of another release"
}

case_empty_folder() {
  rm -r tree/*
  leaves_unchanged failure "is not an MPICH source tree"
}

case_old_version() {
  sed -i 's/\(MPICH_VERSION_m4\], *\[\)[^]]*/\13.4/' tree/maint/version.m4
  leaves_unchanged failure "MPICH 3.4 is not"
}

# Both places come late, when many other edits have been made.
case_missing_place() {
  sed -i 's/ADIO_ResolveFileType/ADIO_Renamed/' $romio/adio/common/ad_fstype.c
  leaves_unchanged failure "has no ADIO_ResolveFileType"
  sed -i 's/MPIOI_File_iwrite_shared/MPIOI_Renamed/' $romio/mpi-io/*.c
  leaves_unchanged failure "has no function MPIOI_File_iwrite_shared"
}

"case_$2"
