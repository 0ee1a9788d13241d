#!/usr/bin/env bash
# late_open.sh late|without: an open that one rank joins late, or without gpuio.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"
program=$build/test/mpi/explain/late_open

expect_one_message_from() {
  expect_in_output "rank $1 has waited 60 seconds"
  expect_in_output "one of them runs without gpuio"
  [[ $(grep -c 'has waited' <<<"$output") == 1 ]] || fail "expected one message"
}

# run_without RANK: the job hangs, so it is ended soon after the message.
run_without() {
  # shellcheck disable=SC2016 # Each rank's shell expands them.
  launch --ranks 2 --timeout 30 sh -c 'echo $$ >>"$1.pids"
    [ "${PMI_RANK-$OMPI_COMM_WORLD_RANK}" = "$2" ] || run=gpuio-run
    exec $run "$0" "$1" -1' "$program" "$scratch/out$1" "$1" &>log &
  until grep -qs 'has waited' log || ! kill -0 $! 2>/dev/null; do sleep 0.1; done
  sleep 0.2
  xargs kill <"out$1.pids" || true
  wait $! || true
  cat log && rm log
}

case $1 in
  late)
    expect 0 launch --ranks 3 --preload test/fakes/preload/.libs/libyield.so \
      gpuio-run "$program" "$scratch/out" 2
    expect_one_message_from 0
    expect_in_output opened
    ;;
  without)
    for rank in 0 1; do
      expect 0 run_without $rank
      expect_one_message_from $((1 - rank))
    done
    ;;
  *) fail "unknown case $1" ;;
esac
