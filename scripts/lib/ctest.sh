# shellcheck shell=bash
# Runs CTest, and says why tests were skipped.

# Reads CTest's list of the tests that did not run, and prints one line for each cause. That is the
# last "skipped: CAUSE" in a test's output, or else the reason for the last of its cases.
print_causes() {
  local log=Testing/Temporary/LastTest.log
  [[ -f $log ]] || log=/dev/null
  echo "Why they did not run:"
  LC_ALL=C awk '
    FILENAME != "-" && /^[0-9]+\/[0-9]+ Test: / { test = $3 }
    FILENAME != "-" && sub(/^(skipped|\[ +SKIPPED +\] [^ ]*): /, "") { causes[test] = $0 }
    FILENAME == "-" && $2 == "-" {
      cause = $3 in causes ? causes[$3] : "gave no reason"
      if ($NF == "(Disabled)") cause = "turned off in their tests.cmake"
      if (count[cause]++ == 0) example[cause] = $3
    }
    END {
      for (cause in count)
        printf "%6d  %s (%s%s)\n", count[cause], cause, example[cause], (count[cause] > 1 ? ", ..." : "")
    }' "$log" - | sort -k1,1nr -k2
}

# Passes CTest's output on as it comes, but puts the list of the tests that did not run, and their
# causes, before the summary.
explain_skips() {
  local line summary='' list progress='^ *([0-9]+/[0-9]+ Test|Start) +#?[0-9]+: '
  local verdict='^[0-9]+% tests passed' heading='^The following tests did not run:'
  while IFS= read -r line; do
    # What looked like the summary was then the output of a failed test.
    if [[ $line =~ $progress || $line =~ $verdict ]]; then printf %s "$summary" && summary=''; fi
    if [[ -n $summary || $line =~ $verdict ]]; then summary+=$line$'\n'; else echo "$line"; fi
  done
  list=$(sed -n "/$heading/,/^\$/p" <<<"$summary" | grep -E "$heading|\((Skipped|Disabled)\)") || true
  if [[ -n $list ]]; then
    printf '%s\n\n' "$list" "$(print_causes <<<"$list")"
    summary=$(grep -vxF "$list" <<<"$summary" | cat -s)$'\n'
  fi
  printf %s "$summary"
}

# run_ctest ARGUMENT...: in a build folder. Its status is CTest's.
run_ctest() (
  set -o pipefail
  ctest --output-on-failure --no-label-summary --no-tests=error "$@" 2>&1 | explain_skips
)
