#!/usr/bin/env bash
# checkpoint.sh FORMAT NODES kills|endings: a job that ends while its closed checkpoint is draining.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"
format=$1 nodes=$2 program=${PROGRAMS:-$build/test/mpi/writebehind}/checkpoint-$1
[[ -x $program ]] || skip "this build has no $format"

preloads=(--preload src/.libs/libgpuio.so --preload test/fakes/preload/.libs/libyield.so)
for wrapper in netcdf pnetcdf hdf5; do
  [[ $format != *"$wrapper"* && $format/$wrapper != netcdf/hdf5 ]] ||
    [[ ! -f $build/src/.libs/libgpuio-$wrapper.so ]] ||
    preloads+=(--preload "src/.libs/libgpuio-$wrapper.so")
done

write() {
  launch --ranks 2 "${preloads[@]}" --env "MPIR_CVAR_NUM_CLIQUES=$nodes" \
    --env GPUIO_WRITE_BEHIND=8M --env GPUIO_WAIT_AT_CLOSE=false "$program" write "$scratch" "$@"
}

# Leaves in $output what becomes of "latest" and "next" without gpuio.
judge() {
  output=$(launch "$program" judge "$scratch/latest" "$scratch/next")
  echo "$output"
}

start_again() {
  rm -f next
  cp first latest
}

status=0
write 1 || status=$?
((status != 77)) || skip "this $format cannot write in parallel"
judge && expect_output '1 absent'
cp latest first

case_kills() {
  local rank nth refusals=0
  for rank in 0 1; do
    for ((nth = 1; ; ++nth)); do
      start_again
      ! write 2 kill "$rank" "$nth" >/dev/null 2>&1 || break
      ((nth < 20)) || fail "it fails without being killed"
      judge
      [[ $output == '1 refused' || $output == '1 2' || $output == '2 absent' ]] ||
        fail "after rank $rank has died at operation $nth"
      [[ $output != *refused ]] || ((++refusals))
    done
    judge && expect_output '2 absent'
  done
  if [[ $format == netcdf ]]; then
    ((refusals == 0)) || fail "netCDF-4 syncs at its close, and yet the file was refused"
    return
  fi
  # A write, the check of each rank's descriptor, and the real first bytes.
  ((refusals >= 4)) || fail "only $refusals kills came during the drain"
}

case_endings() {
  for ending in abort sigterm; do
    start_again
    expect failure write 2 "$ending"
    judge && expect_output '1 2'
  done
  start_again
  expect failure write 2 fail
  expect_in_output 'the rename has failed'
  expect_in_output 'No space left on device'
  judge && expect_output '1 refused'
}

"case_$3"
