#!/usr/bin/env bash
# Tests how scripts/test explains skipped tests, on a suite of its own.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=scripts/lib/ctest.sh
source "$here/../../../scripts/lib/ctest.sh"

cat >CTestTestfile.cmake <<'SUITE'
add_test(passes sh -c "echo 'skipped: a part'")
add_test(first sh -c "echo 'skipped: no GPU'; exit 77")
add_test(second sh -c "echo starting; echo 'skipped: no GPU'; exit 77")
add_test(cases sh -c "echo '[ SKIPPED ] Suite.Case: needs two ranks'; exit 77")
add_test(silent sh -c "exit 77")
add_test(fails sh -c "echo '100% tests passed, in a suite of its own'; exit 1")
add_test(off true)
set_tests_properties(first second cases silent PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(off PROPERTIES DISABLED ON)
SUITE

expect 0 run_ctest --parallel 2 --exclude-regex fails
[[ $output == *"Why they did not run:
     2  no GPU (first, ...)
     1  gave no reason (silent)
     1  needs two ranks (cases)
     1  turned off in their tests.cmake (off)

100% tests passed, 0 tests failed out of 5

Total Test time (real) ="*sec ]] || fail "the causes and the summary do not end the output"

expect 8 run_ctest
expect_in_output '100% tests passed, in a suite of its own'
[[ $output == *'Why they did not run:'*'1 tests failed out of 6'*'6 - fails (Failed)'* ]] ||
  fail "the failure does not come last"

expect 0 run_ctest --tests-regex passes
[[ $output != *Why* ]] || fail "it explains what was not skipped"
expect failure run_ctest --tests-regex absent
expect_in_output 'No tests were found'
