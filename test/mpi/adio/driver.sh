#!/usr/bin/env bash
# Usage, in a build folder, with a software driver selected: driver.sh PREFIX CASE
# Tests the ROMIO driver in the MPICH that scripts/build-mpich has installed in PREFIX.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

mpi_folder=$1/lib
preloads=()
mib=$((1 << 20))

# probe KEY=VALUE...: see probe.cpp. Leaves the lines of both ranks in $output.
probe() {
  expect 0 launch --ranks 2 --timeout 60 "${preloads[@]}" \
    --env "LD_LIBRARY_PATH=$mpi_folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
    "$build/test/mpi/adio/probe" "$scratch/file" "$@"
}

# Prints what each rank saw of one fact.
seen() {
  sort <<<"$output" | sed -n "/^rank=/ s/.* $1=\([^ ]*\).*/\1/p" | xargs
}

# on_both KEY=VALUE...
on_both() {
  local fact
  for fact; do
    [[ $(seen "${fact%=*}") == "${fact#*=} ${fact#*=}" ]] || fail "expected $fact on both ranks"
  done
}

# at_most KEY LIMIT
at_most() {
  local first second
  read -r first second <<<"$(seen "$1")"
  ((${first:?} <= $2 && ${second:?} <= $2)) || fail "$1 is above $2"
}

case_enable() {
  probe
  on_both write=right cores=1
  local source who
  for source in hint env; do
    for who in '' 0 1; do
      probe "$source=false" "only_rank=$who"
      on_both write=refused copies=0
      probe "$source=false" "only_rank=$who" memory=host call=write_at_all
      on_both write=right
    done
  done
  probe env=false hint=true
  on_both write=right
}

case_prefix() {
  probe prefix=gpu: env=false
  on_both write=right deleted=1
  probe prefix=gpu:ufs: hint=false
  on_both write=right deleted=1 lower=UFS
  probe prefix=gpu:nfs: hint=false call=write_shared
  on_both write=right deleted=1 lower=NFS
  probe prefix=nfs: call=write_at_all
  on_both write=right deleted=1 lower=NFS
  probe prefix=ufs: hint=false
  on_both write=refused
}

case_no_core() {
  [[ $(PATH=$PATH:/sbin ldconfig -p) != *libgpuio-core.so* ]] || skip "the system has a core installed"
  cp "$mpi_folder/libmpich.so.12" .
  mpi_folder=$scratch
  probe memory=host call=write_at_all
  on_both write=right cores=0
  [[ $(grep -c 'gpuio:' <<<"$output") == 1 ]] || fail "expected exactly one message"
  expect_in_output "libgpuio-core.so.0: cannot open shared object file"
}

case_with_preload() {
  local call alone
  for call in write_at write_at_all iwrite_at_all write_all_begin write_ordered; do
    preloads=()
    probe call=$call mib=24
    on_both write=right cores=1 bytes_to_host=$((24 * mib))
    alone=$(sort <<<"$output")
    # The preload brings a core from another folder than the driver's own.
    preloads=(--preload "$build/src/.libs/libgpuio.so" --preload "$build/src/.libs/libgpuio-core.so")
    probe call=$call mib=24
    [[ $(sort <<<"$output") == "$alone" ]] || fail "$call differs from the driver's alone"
  done
}

# With no pageable copy, every byte has passed through the pinned memory.
bounded() {
  local cb_buffer_size=$((16 * mib))
  probe mib=96 "$@"
  on_both write=right bytes_to_host=$((96 * mib)) pageable_copies=0
  at_most largest_copy $cb_buffer_size
  at_most peak_pinned $cb_buffer_size
}

case_bounded_shared() {
  bounded call=write_shared
  bounded call=iwrite_shared
}

case_bounded_atomic() {
  bounded call=write_at atomic=true
  bounded call=write_shared atomic=true
}

"case_$2"
