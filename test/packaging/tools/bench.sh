#!/usr/bin/env bash
# bench.sh CASE: tests of gpuio-bench, at sizes too small for its times to mean anything.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/common.sh"

# bench RANKS [VARIABLE=VALUE | gpuio-run] -- OPTION...
bench() {
  local ranks=$1 prefix=()
  while shift && [[ $1 != -- ]]; do prefix+=("$1"); done
  mkdir -p files
  launch --ranks "$ranks" env "${prefix[@]}" gpuio-bench --gpu "$vendor" --dir "$scratch/files" \
    --scale 0.002 --repeat 3 "${@:2}"
}

expect_no_file_left() {
  [[ -z $(ls -A files) ]] || fail "a scratch file was left behind"
}

expect_json() {
  jq --exit-status "$@" results.json || fail "results.json does not satisfy: $*"
}

case_results() {
  command -v jq >/dev/null || skip "no jq"
  find_vendor
  expect 0 bench 1 -- --json "$scratch/results.json"
  expect_in_output "$(gpuio-bench --gpu "$vendor" --print-device)"
  expect_in_output ' x pinned'
  expect_json --from-file "$here/bench_results.jq"
  expect_no_file_left
}

case_options() {
  command -v jq >/dev/null || skip "no jq"
  find_vendor
  expect 0 bench 2 gpuio-run -- --json="$scratch/results.json" --only=small-host,ghost \
    --direction read --hint cb_buffer_size=4096 --hint $'note="a\\b"\t='
  expect_json '[.results[] | .workload + " " + .direction] == ["small-host read", "ghost read"]'
  expect_json '.ranks == 2 and .results[0].bytes == 2 * 16 * 4096'
  expect_json '.hints == {cb_buffer_size: "4096", note: "\"a\\b\"\t="}'
  expect_no_file_left
}

case_collective() {
  command -v jq >/dev/null || skip "no jq"
  find_vendor
  expect 0 bench 2 -- --json "$scratch/results.json" --scale 0.01 --repeat 1
  expect_in_output '2 ranks on 1 node,'
  # shellcheck disable=SC2016 # The variable is jq's.
  expect_json '["gpuio", "host", "swap", "pinned"] as $usual
    | [.results[] | select(.direction == "read" and (.methods | has("tuned")))
       | [.workload, .bytes / 2, (.methods | keys_unsorted - ["mpi-gpu"])]]
    == [["interleaved-64", 5243 * 64, $usual + ["tuned"]],
        ["interleaved-4k", 328 * 4096, $usual + ["tuned"]],
        ["ghost-split", 41 * 41 * 41 * 8, $usual + ["packed", "tuned"]]]'
  expect_json 'any(.results[].methods; has("mpi-gpu")) == (env.TEST_GPU_AWARE_MPI != null)'
  expect 0 bench 2 -- --json "$scratch/results.json" --only ghost-split --methods tuned,gpuio,host
  expect_json 'all(.results[]; .methods | keys_unsorted == ["gpuio", "tuned", "host"])'
  expect 1 bench 1 -- --only ghost-split
  expect_in_output 'ghost-split needs mpiexec -n 2 or more'
  expect_no_file_left
}

case_memory() {
  command -v jq >/dev/null || skip "no jq"
  [[ -w /proc/self/clear_refs ]] || skip "this kernel cannot reset the peak of a process's memory"
  find_vendor
  expect 0 bench 1 -- --json "$scratch/results.json" --only contiguous --direction write \
    --scale 0.125 --repeat 1
  expect_json '.results[0].methods | map_values(.peak_host_bytes / 1048576)
    | .host < 4 and .swap > 28 and .swap < 40 and .pinned > 28 and .pinned < 40'
}

case_fast_paths() {
  command -v jq >/dev/null || skip "no jq"
  find_vendor
  expect 0 bench 2 -- --json "$scratch/results.json" --repeat 1 --direction read \
    --only overlap,kernel-field,kernel-scattered
  expect_json '[.results[].methods | keys_unsorted]
    == [["gpuio", "blocking"], ["gpuio", "off", "auto"], ["gpuio", "off", "auto"]]'
  expect_in_output "% of the blocking call's time"

  expect 0 bench 2 -- --json "$scratch/results.json" --repeat 1 --only float32
  expect_json '[.results[].methods | keys_unsorted] | unique == [["gpuio", "no-kernel", "pinned"]]'

  # fio takes a third of a second to start, so it runs in one case only.
  mkdir failing && ln -s "$(type -P false)" failing/fio
  expect 0 bench 2 "PATH=$scratch/failing:$PATH" -- --json "$scratch/results.json" --repeat 1 \
    --only direct-new,cufile
  expect_json '[.results[] | select(.direction == "write") | .methods | keys_unsorted]
    == [["gpuio", "buffered"], ["gpuio", "buffered", "direct"]]'
  expect_json 'all(.results[]; .bytes == 2 * 4194304 and all(.methods[]; .verified_bytes > 0)
    and (.note | test("path moved 8388608 bytes|fell back.*not ") and test("no fio")))'
  expect_no_file_left

  local direct
  direct=$(jq '.results[0].note | test("path moved")' results.json)
  if [[ $direct != true ]] || ! command -v fio >/dev/null; then skip "no fio, or no direct I/O"; fi
  expect 0 bench 1 -- --json "$scratch/results.json" --repeat 1 --only direct --direction write
  expect_json '.results[0].methods.fio | .median_seconds > 0 and .verified_bytes == 0'
}

# One target of the model is a fifth of its link, so a depth of 1 cannot win. All that it prints must
# do as a file of hints.
case_tune() {
  find_vendor
  mkdir files
  local model=("LD_PRELOAD=$build/test/fakes/preload/.libs/libstriped_fs.so" "TEST_FS_DIR=$scratch/files"
    TEST_FS_STRIPE=65536 TEST_FS_TARGET=10 TEST_FS_LINK=50)
  launch --ranks 1 env "${model[@]}" gpuio-bench --gpu "$vendor" --tune "$scratch/files" \
    --direction write --scale 0.008 --hint gpuio_depth=1 --hint cb_buffer_size=65536 >hints 2>steps
  output=$(<steps)
  expect_in_output 'trying gpuio_direct=true'
  expect_in_output 'gpuio_depth=31'
  [[ $output != *ignored* ]] || fail "gpuio refuses a value that was tried"
  output=$(<hints)
  expect_in_output 'times as fast'
  expect_in_output "# Each write's time includes MPI_File_sync"
  expect_in_output 'cb_buffer_size '
  expect 0 env ROMIO_HINTS="$scratch/hints" gpuio-info
  [[ $output != *ignored* ]] || fail "gpuio refuses a line of its own"
  [[ -z $(ls files) ]] || fail "a scratch file was left behind"

  expect 0 bench 2 -- --tune "$scratch/files" --scale 0.0002 --direction read
  expect_in_output 'trying gpuio_collective=delegate'
  [[ $output != *MPI_File_sync* ]] || fail "it speaks of a sync, and has timed no write"
  expect 1 bench 1 -- --tune "$scratch/absent"
  expect_in_output 'is not a folder'
}

# Nothing in these sizes says how fast a method is, but each checks its bytes.
case_parallel() {
  command -v jq >/dev/null || skip "no jq"
  find_vendor
  expect 0 bench 2 -- --json "$scratch/results.json" --repeat 1 --threads --methods tuned-16m \
    --only ghost,overlap-4k,stall-ghost-split,small-behind
  expect_json '[.results[] | select(.direction == "write") | .methods | keys_unsorted]
    == [["gpuio", "tuned-16m"], ["gpuio", "blocking", "wait-at-once", "split", "end-at-once"],
        ["gpuio", "snapshot", "blocking", "copy", "device-copy"], ["gpuio", "pinned"]]'
  expect_json '[.results[] | select(.direction == "read") | .workload] == ["ghost", "overlap-4k"]'
  expect_in_output 'x one copy to pinned memory'
  expect 1 bench 1 -- --only stall --direction read
  expect_in_output 'stall only writes'
}

case_sweep() {
  command -v jq >/dev/null || skip "no jq"
  find_vendor
  local kind kinds=(independent strided collective interleaved nonblocking nonblocking-all split
    ordered shared atomic open holes tiny-holes)
  expect 0 bench 2 "LD_PRELOAD=$build/test/fakes/preload/.libs/libyield.so" -- --sweep all \
    --scale 0.0001 --repeat 1 --json "$scratch/results.json"
  # Each kind has a row for device memory and one for host memory, of four sizes in two directions.
  for kind in "${kinds[@]}"; do
    [[ $(grep -cE "^  $kind( +[0-9]+\.[0-9]{2}){8}$" <<<"$output") == 2 ]] || fail "$kind lacks a cell"
  done
  expect_json "(.results | length) == ${#kinds[@]} * 2 * 8"
  expect_json 'all(.results[]; all(.methods[]; .verified_bytes > 0) and (.methods | keys_unsorted)
    == ["gpuio", if .workload | startswith("sweep-host-") then "host" else "pinned" end])'
  expect_no_file_left

  expect 0 bench 1 -- --sweep split --direction read --repeat 1
  [[ $(grep -cE '^  [a-z-]+( +-){4}( +[0-9.]+){4}$' <<<"$output") == 2 ]] || fail "not one kind's reads"
  expect 1 bench 1 "LD_PRELOAD=$build/test/packaging/tools/.libs/libidle_door.so" -- --door=none \
    --sweep independent
  expect_in_output 'sweep-independent-4k, write, gpuio: wrong data in the file'
}

case_wrong_data() {
  find_vendor
  local idle=LD_PRELOAD=$build/test/packaging/tools/.libs/libidle_door.so
  expect 1 bench 1 "$idle" -- --door=none --direction write
  expect_in_output 'contiguous, write, gpuio: wrong data in the file'
  expect 1 bench 1 "$idle" -- --door=none --direction read
  expect_in_output 'contiguous, read, gpuio: wrong data in the buffer'
  expect failure bench 2 "$idle" -- --door=none --only interleaved-64
  expect_in_output 'interleaved-64, write, gpuio: wrong data in the file'
  expect_no_file_left
}

case_bad_paths() {
  find_vendor
  expect 1 bench 1 -- --dir "$scratch/absent"
  expect_in_output 'is not a folder'
  expect 1 bench 1 -- --json "$scratch/absent/results.json"
  expect_in_output 'cannot write'
}

case_usage() {
  expect 0 gpuio-bench --help
  expect_in_output struct-field
  expect 0 gpuio-bench --version
  [[ $output =~ ^gpuio-bench\ [0-9]+\.[0-9]+ ]] || fail "no version"
  expect 2 gpuio-bench --frobnicate
  expect_in_output "unknown option '--frobnicate'"
  local bad
  for bad in --repeat --repeat=0 --repeat=2.5 --scale=-1 --scale=nan --scale=1x --only=ghost,nope \
    --gpu=metal --door=back --direction=up --hint=key --hint==value --hint=key= --help=me \
    --methods=nope --sweep=nope --json=; do
    expect 2 gpuio-bench "$bad"
    bad=${bad%%=*}
    expect_in_output "${bad#--}"
  done
}

"case_$1"
