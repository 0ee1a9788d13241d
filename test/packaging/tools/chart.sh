#!/usr/bin/env bash
# chart.sh CASE: tests of gpuio-bench's chart and progress line.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/common.sh"

# saved_run DEVICE WORKLOAD: gpuio at 4 GiB/s, a host buffer at 8, and by hand at 1 and 2.
saved_run() {
  cat <<JSON
{"version": "0.1.0", "device": "$1", "device_api": "CUDA", "cpu": "A CPU", "mpi": "An MPI",
 "ranks": 2, "nodes": 1, "file_system": "ext4", "hints": {}, "results": [
  {"workload": "$2", "direction": "write", "bytes": 33554432, "methods": {
    "gpuio": {"bytes_per_second": 4294967296, "peak_host_bytes": null},
    "host": {"bytes_per_second": 8.589934592e9},
    "swap": {"bytes_per_second": 1073741824},
    "pinned": {"bytes_per_second": 2147483648}}}]}
JSON
}

read_chart() {
  if command -v xmllint >/dev/null; then xmllint --noout chart.svg; fi
  output=$(<chart.svg)
}

bar_length() {
  sed -n "s/^<rect class=\"$1\".* width=\"\([0-9]*\).*/\1/p" chart.svg
}

case_saved() {
  saved_run 'R&D <\u00e9\ud83d\ude00\">' ghost >one.json
  saved_run Other contiguous >two.json
  expect 0 gpuio-bench --chart chart.svg --from one.json
  read_chart
  expect_in_output '>R&#38;D &#60;é😀"&#62; (CUDA), A CPU<'
  expect_in_output '>32 MiB, 2 ranks<'
  expect_in_output '>2.00×<'
  expect_in_output '>4.00 gpuio<'
  expect_in_output '>2.00 pinned<'
  (($(bar_length gpuio) / 2 == $(bar_length rival))) || fail "the bars are not to scale"

  expect 0 gpuio-bench --chart chart.svg --from one.json --from two.json
  read_chart
  expect_in_output '>[2] Other (CUDA)'
  expect 0 gpuio-bench --chart chart.svg --from one.json --from two.json --only contiguous
  read_chart
  [[ $output == *'>Other (CUDA)'* && $output != *ghost* ]] || fail "--only selected nothing"
}

# expect_refused JSON REASON
expect_refused() {
  echo "$1" >bad.json
  expect 1 gpuio-bench --chart chart.svg --from bad.json
  expect_in_output "'bad.json' is not what --json writes: "
  expect_in_output "$2"
}

case_bad_input() {
  saved_run GPU ghost >good.json
  expect 2 gpuio-bench --from good.json
  expect_in_output '--from goes with --chart'
  expect 1 gpuio-bench --chart chart.svg --from absent.json
  expect_in_output "cannot read 'absent.json'"
  expect 1 gpuio-bench --chart absent/chart.svg --from good.json
  expect_in_output 'cannot write'
  expect 1 gpuio-bench --chart chart.svg --from good.json --direction read
  expect_in_output 'nothing to chart'
  expect_refused "$(head -c 16 good.json)" 'parse error at line 2'
  expect_refused '{} {}' 'expected end of input'
  expect_refused '{}' "'results' not found"
  expect_refused '{"results": 1}' 'actual type is number'
  expect_refused '["\ud83d"]' 'surrogate'
  expect_refused "$(printf '[%.0s' {1..100000})" 'unexpected end of input'
  expect_refused "$(sed s/4294967296/0/ good.json)" "the speed of 'gpuio' is not positive"
  [[ ! -e chart.svg ]] || fail "it drew a chart all the same"
}

case_measured() {
  find_vendor
  local run=(gpuio-bench --gpu "$vendor" --scale 0.002 --repeat 2 --only 'contiguous,ghost')
  expect 0 "${run[@]}" --chart chart.svg --json run.json
  [[ $output != *$'\r'* ]] || fail "it showed progress, but not on a terminal"
  read_chart
  expect_in_output "$(gpuio-bench --gpu "$vendor" --print-device)"
  gpuio-bench --chart again.svg --from run.json
  cmp chart.svg again.svg

  command -v script >/dev/null || skip "no script(1) to make a terminal"
  expect 0 env TERM=xterm script --quiet --return --command "${run[*]}" /dev/null
  expect_in_output $'[2/2] ghost, read: repetition 2 of 2\r\e[K'
}

"case_$1"
