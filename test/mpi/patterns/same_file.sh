#!/usr/bin/env bash
# same_file.sh PATTERN: a program of examples/patterns gives one file in both ways, by a small change.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"
program=$build/examples/patterns/$1
[[ -x $program ]] || skip "configure found no compiler or library for it"

# The lines that a port would delete and add are those under the test of through_host.
changed=$(awk '/^ *(} else {|else)$/ && index($0, indent) == 1 && $0 !~ "^" indent " " { next }
  inside && $0 ~ "^" indent "(}|end if)$" { inside = 0 }
  inside { ++lines }
  /if \(through_host\)/ { inside = 1; indent = $0; sub(/if.*/, "", indent) }
  END { print lines + 0 }' "$here/../../../examples/patterns/$1".*)
echo "The change is $changed lines."
((changed > 0 && changed < 20)) || fail "the change must be under 20 lines"

expect 0 launch --ranks 3 --preload test/fakes/preload/.libs/libyield.so gpuio-run "$program" "$scratch" 40 0
for file in host*; do
  (($(stat -c %s "$file") > 40 * 40 * 40)) || fail "$file is too short"
  if [[ $1 == *hdf5 ]]; then
    command -v h5diff >/dev/null || skip "no h5diff"
    # Their bytes hold the time, and the chunks in the order of the calls.
    expect 0 h5diff --compare "$file" "${file/host/device}"
    expect_output ''
  else
    cmp "$file" "${file/host/device}"
  fi
done

[[ $1 == serial_hdf5 ]] || exit 0
GPUIO_STATS=1 expect 0 launch --ranks 1 gpuio-run --write-behind 8M "$program" "$scratch" 40 0
expect_in_output 'not deferred: write-behind needs a file that was opened in parallel'
