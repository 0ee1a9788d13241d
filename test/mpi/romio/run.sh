#!/usr/bin/env bash
# Usage, in a build folder: run.sh PROGRAMS baseline
#                           run.sh PROGRAMS host|mirrored [LAUNCH_OPTION]...
#
# Runs the programs that programs.mk has built in PROGRAMS. The baseline records which of them pass
# on the stock MPI, and every other run must pass all of those.
list=$(realpath "$(dirname "$0")/programs.txt")
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

programs=$1 mode=$2
baseline=$programs/baseline.txt
stock_passes=56

options=(--timeout 60 --preload "$build/test/fakes/preload/.libs/libyield.so")
if [[ $mode == mirrored ]]; then
  options+=(--preload "$build/test/mpi/mirror/.libs/libmirror.so" --env "TEST_MIRROR_REPORT=$scratch/report")
fi
options+=("${@:3}")

# Some programs exit with 0 whatever they find.
says_it_passed() {
  if [[ $1 == romio/external32 ]]; then
    grep -q '^external32 datarep is BIG ENDIAN' output && ! grep -q unknown output
  else
    grep -qi '^ *No Errors' output && ! grep -qi 'Found [0-9]* error' output
  fi
}

# passes PROGRAM RANKS MOVES ARGUMENT...
passes() {
  rm -rf work report
  mkdir work
  cp "$programs/test_hintfile" work
  launch --ranks "$2" "${options[@]}" env --chdir="$scratch/work" "$programs/$1" "${@:4}" &>output &&
    says_it_passed "$1" || return
  [[ $mode == mirrored && $3 == data ]] || return 0
  [[ -s report ]] || { echo "no call was mirrored" >>output && return 1; }
  cat report >>mirrored
}

[[ $mode != baseline ]] || rm -f "$baseline"
[[ $mode == baseline ]] || list=$baseline
grep '^[a-z]' "$list" >to_run
touch passed mirrored
while read -ra program; do
  if passes "${program[@]}"; then
    echo "${program[*]}" >>passed
  else
    echo "--- ${program[0]} failed:"
    tail -n 20 output
  fi
done <to_run

count=$(wc -l <passed)
echo "$count of $(wc -l <to_run) passed, with $(awk '{ sum += $1 } END { print sum + 0 }' mirrored) calls mirrored"
if [[ $mode == baseline ]]; then cp passed "$baseline"; fi
cmp -s passed "$baseline" || fail "not everything that passes on the stock MPI has passed"
((count >= stock_passes)) || fail "Debian 12's MPICH passes $stock_passes"
