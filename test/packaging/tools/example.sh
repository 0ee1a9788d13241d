#!/usr/bin/env bash
# example.sh reproducer|checkpoint stock|gpuio-run|preload|linked
# example.sh time_steps small
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/common.sh"
example=$1 way=$2

find_vendor
program=$build/examples/$example-$vendor
[[ -x $program ]] || skip "configure found no $vendor library to link the examples with"
file=$scratch/data

case $way in
  stock) expect failure launch --ranks 2 "$program" "$file" ;;
  gpuio-run) expect 0 launch --ranks 2 gpuio-run "$program" "$file" ;;
  preload) expect 0 launch --ranks 2 --preload src/.libs/libgpuio.so "$program" "$file" ;;
  linked) expect 0 launch --ranks 2 "$build/test/packaging/tools/$example-linked-$vendor" "$file" ;;
  small) expect 0 launch --ranks 2 --env GPUIO_STATS=json "$program" "$file" 1 1 ;;
  *) fail "unknown way $way" ;;
esac

case $example/$way in
  reproducer/stock)
    expect_in_output 'Bad address'
    # A failed write may still have made the file longer.
    [[ -f $file && -z $(tr -d '\0' <"$file") ]] || fail "expected a file with no data"
    ;;
  reproducer/*)
    printf 'AAA\nBBB\n' | cmp - "$file"
    ;;
  checkpoint/stock)
    [[ -f $file ]] || fail "it failed before it reached the write"
    [[ $output != *verified* ]] || fail "it verified data that it cannot have written"
    ;;
  checkpoint/*)
    expect_in_output verified
    # The example reads with the types it wrote with; here the file is checked without them.
    perl -e 'print pack("d*", 0 .. 2 * 96**3 - 1)' | cmp - "$file"
    ;;
  time_steps/*)
    expect_in_output '"background":{"calls":16,'
    perl -e 'print pack("i", 30) x (2 << 18)' | cmp - "$file"
    ;;
  *) fail "unknown example $example" ;;
esac
