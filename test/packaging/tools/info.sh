#!/usr/bin/env bash
# info.sh CASE: tests of gpuio-info.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/common.sh"
mkdir files

# check RANKS [VARIABLE=VALUE]... -- OPTION...
check() {
  local ranks=$1 variables=()
  while shift && [[ $1 != -- ]]; do variables+=("$1"); done
  launch --ranks "$ranks" env "${variables[@]}" gpuio-info --check "$scratch/files" \
    --gpu "$vendor" "${@:2}"
}

expect_line() {
  grep -qE -- "$1" <<<"$output" || fail "no line matches: $1"
}

expect_no_file_left() {
  [[ -z $(ls -A files) ]] || fail "a file was left behind"
}

case_usage() {
  expect 0 gpuio-info --help
  expect_in_output '--check DIR'
  expect 0 gpuio-info --version
  [[ $output =~ ^gpuio-info\ [0-9]+\.[0-9]+ ]] || fail "no version"
  expect 2 gpuio-info --frobnicate
  expect_in_output "unknown option '--frobnicate'"
  local bad
  for bad in --check --check= --gpu=metal --door=back; do
    expect 2 gpuio-info "$bad"
    expect_in_output "${bad%%=*}"
  done
  expect 2 gpuio-info --gpu cuda
  expect_in_output 'go with --check'
}

case_listing() {
  find_vendor
  printf 'gpuio_max_pinned 1M\r\ngpuio_direct ON\r\ncb_buffer_size 8M\n' >hints
  expect 0 env ROMIO_HINTS=hints GPUIO_MAX_PINNED=' 8 mb' GPUIO_SYNC=sometimes gpuio-info
  expect_line '^  ABI +(MPICH|Open MPI|standard MPI) [0-9]+$'
  expect_in_output "$(gpuio-bench --gpu "$vendor" --print-device)"
  expect_line "^  MPI-IO +$build/src/.libs/libgpuio.so$"
  expect_line '^  ROMIO driver +(not )?in this MPI$'
  expect_line '^  GPUIO_MAX_PINNED +8M \(default 64M\)$'
  expect_line '^  GPUIO_DIRECT +true \(default auto\)$'
  expect_line '^  GPUIO_SYNC +default \(default default\)$'
  expect_line 'GPUIO_SYNC.*sometimes'
  expect_line '^ +accepts default, device or none$'
  expect_line '^warning: hints: a job without gpuio takes 8 for cb_buffer_size'
}

case_gpu_aware() {
  local mpi=LD_PRELOAD=$build/test/fakes/preload/.libs/libgpu_query.so
  expect 0 env "$mpi" TEST_MPI_SUPPORTS=ze gpuio-info
  expect_line '^  GPU-aware +Level Zero$'
  expect 0 env "$mpi" TEST_MPI_SUPPORTS=hip TEST_MPI_GENERAL_QUERY=1 gpuio-info
  expect_line '^  GPU-aware +HIP$'
}

case_round_trip() {
  find_vendor
  expect 0 check 2 --
  expect_line '^ok +folder .* written by 2 ranks$'
  expect_line '^ok +independent '
  expect_line '^ok +collective '
  expect_line '^(ok|note) +nonblocking .*verified'
  expect_line '^(ok|note) +direct .*verified'
  expect_no_file_left
}

case_advice() {
  find_vendor
  expect 0 env GPUIO_BACKGROUND=off gpuio-info --check files --gpu "$vendor"
  expect_line '^note +nonblocking .*gpuio_background is off'

  expect 1 check 1 GPUIO_ENABLE=no --
  expect_line '^fix +gpuio is disabled: unset GPUIO_ENABLE'
  expect 1 check 2 -- --check "$scratch/absent"
  expect_line '^fix +create the folder'
  touch plain
  expect 1 gpuio-info --check plain
  expect_line '^fix +name a folder, not a file'
  expect 1 check 2 "LD_PRELOAD=$build/test/packaging/tools/.libs/libidle_door.so:$build/src/.libs/libgpuio.so" --
  expect_line '^FAILED +independent +wrong data in the file'
  expect_no_file_left
}

case_no_gpu() {
  ! gpuio-bench --print-device 2>/dev/null || skip "this machine has a GPU"
  expect 0 gpuio-info
  expect_line '^  CUDA +(no driver|no usable device|not in this build)'
  expect 1 gpuio-info --check files
  expect_line '^FAILED +GPU +found no GPU; CUDA: .*; Level Zero: .*; HIP: '
  expect_line '^fix +(run on a node with a GPU|configure gpuio)'
  expect_no_file_left
}

# check_on TYPE OPTIONS: on such a file system, which only that run sees.
check_on() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --map-root-user --mount sh -c 'mount -t "$0" -o "$1" none files || exit
    gpuio-info --check files --gpu "$2"; status=$?; ls -A files | sed s/^/left:/; exit $status' \
    "$1" "$2" "$vendor"
}

case_file_systems() {
  find_vendor
  unshare --map-root-user --mount mount -t ramfs none files || skip "cannot mount a file system"
  expect 1 check_on tmpfs ro
  expect_line '^fix +.*not mounted read-only'
  expect 1 check_on tmpfs size=64k
  expect_line '^fix +the file system is full'
  [[ $output != *left:* ]] || fail "a file was left behind"
  expect 0 check_on ramfs rw
  expect_line '^ok +nonblocking '
  expect_in_output 'gpuio_direct will have no effect'

  # shellcheck disable=SC2016 # The inner shell expands them.
  expect 0 unshare --map-root-user --mount sh -c 'mount --rbind /tmp /tmp &&
    mount -o remount,bind,ro /tmp && ! test -w /tmp && mount -t tmpfs none "$0" &&
    TMPDIR=/tmp gpuio-info --check "$0" --gpu "$1"' "$scratch/files" "$vendor"
  expect_line '^ok +collective '
}

"case_$1"
