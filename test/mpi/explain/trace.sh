#!/usr/bin/env bash
# trace.sh timeline|bad_prefix|nvtx: the time-stepping example, with what it is doing recorded.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

find_vendor
program=$build/examples/time_steps-$vendor
[[ -x $program ]] || skip "needs the CUDA examples"

run_with() {
  expect 0 launch --ranks "$1" --env "$2" "$program" "$scratch/data" "${3:-1}" 1
}

# holds FILE QUESTION
holds() {
  jq --exit-status '
    def named($name): [.traceEvents[] | select(.name == $name)];
    '"$2" "$1" >/dev/null || fail "in $1 it is false that $2"
}

# shellcheck disable=SC2016 # These are jq's variables.
case $1 in
  timeline)
    command -v jq >/dev/null || skip "needs jq"
    run_with 2 "GPUIO_TRACE=$scratch/t" 24
    [[ $(echo t.*) == 't.0.json t.1.json' ]] || fail "it wrote: $(echo t.*)"
    (($(stat -c %s t.1.json) > 65536)) || fail "the trace is too short to have been flushed midway"
    for rank in 0 1; do
      holds t.$rank.json "all(.traceEvents[]; .pid == $rank)"
      holds t.$rank.json '[named("write", "iwrite", "background write") | length] == [4, 8, 16]'
      holds t.$rank.json '(named("open") | length) > 0 and (named("open") | length) == (named("close") | length)'
      holds t.$rank.json '[named("thread_name")[].args.name] | index("application") and index("gpuio\u0027s engine")'
      # A background write has a track of its own, which spans its requests.
      holds t.$rank.json 'named("background write") as [$from, $to] |
        [named("file I/O")[] | select(.ts >= $from.ts and .ts <= $to.ts)] |
        length == 24'
      holds t.$rank.json 'named("device copy in flight") | group_by(.id2.local) |
        length > 0 and all(length == 2 and .[0].ts <= .[1].ts)'
    done
    ;;
  bad_prefix)
    run_with 1 "GPUIO_TRACE=$scratch/absent/t"
    [[ $(grep -c "cannot write the trace $scratch/absent/t.0.json: No such" <<<"$output") == 1 ]] ||
      fail "expected one message"
    perl -e 'print pack("i", 30) x (1 << 18)' | cmp - data
    ;;
  nvtx)
    profiler=$build/test/mpi/explain/.libs/libprofiler.so
    grep -q InitializeInjectionNvtx2 "$profiler" || skip "built without NVTX's header"
    run_with 1 "NVTX_INJECTION64_PATH=$profiler"
    [[ $(grep -c '^push 0 iwrite' <<<"$output") == 8 ]] || fail "ranges are missing"
    expect_in_output 'push 1 file I/O'
    [[ $(grep -c ^push <<<"$output") == $(grep -c ^pop <<<"$output") ]] || fail "a range is left open"
    [[ $(ls) == data ]] || fail "it wrote a timeline too"
    ;;
  *) fail "unknown case $1" ;;
esac
