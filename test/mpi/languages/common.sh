# shellcheck shell=bash
# Every program here runs on two ranks, and writes files that hold the integers 0 to 1999.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/tools/common.sh"

perl -e 'print pack("l*", 0 .. 1999)' >input

two_ranks() {
  launch --timeout 60 --ranks 2 --preload test/fakes/preload/.libs/libyield.so "$@"
}

# expect_verified FILE...: both ranks said so, and the files are right when read without MPI.
expect_verified() {
  local file
  expect_in_output "rank 0 verified"
  expect_in_output "rank 1 verified"
  for file; do cmp input "$file"; done
}

# expect_unwritten FILE: the program came as far as its first write, and no further.
expect_unwritten() {
  [[ -f $1 ]] || fail "it failed before it reached the write"
  # A write that the kernel refuses may still extend the file.
  [[ $(tr -d '\0' <"$1" | wc -c) == 0 ]] || fail "it wrote data without gpuio"
}
