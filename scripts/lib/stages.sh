# shellcheck shell=bash
# What a file in scripts/stages calls to add its tests to the one CTest run of `scripts/test --all`.

add_to_suite() {
  printf '%s\n' "$@" >>"${builds:?}/CTestTestfile.cmake"
}

# add_build NAME [CONFIGURE_ARGUMENT]...: builds, and adds all of that build's tests.
add_build() {
  configure_build "$@"
  make_build "$1"
  add_to_suite "set(GPUIO_TEST_PREFIX $1/)" "include([[$builds/$1/CTestTestfile.cmake]])"
}

# reuse_objects NAME FOLDER...: gives a build, before it is configured, what the werror build has
# compiled in those folders. Any that include mpi.h must be for an MPI with the same ABI.
reuse_objects() {
  local target=$builds/$1 kind
  mkdir -p "$target"
  # Objects must be newer than the stamps of their folders.
  for kind in .dirstamp '*.o' '*.lo'; do
    (cd "$builds/werror" && find "${@:2}" -name "$kind" -exec cp --parents -t "$target" {} +)
  done
}

werror_is_for_debians_mpich() {
  [[ $(ldd "$builds/werror/test/mpi/adio/probe") == *libmpich.so.12* ]]
}

# add_check NAME COMMAND...: adds one test that has the machine to itself. Exit status 77 skips it.
add_check() {
  add_to_suite "add_test($1$(printf ' [[%s]]' "${@:2}"))" \
    "set_tests_properties($1 PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 1800)"
}

# start_check NAME COMMAND...: runs a command now, on the cores that configure scripts and downloads
# leave idle, and adds a test that gives its output and its status.
start_check() {
  local result=$builds/early/${1//\//-}
  mkdir -p "${result%/*}"
  echo 1 >"$result.status"
  exec 9>"$result.lock"
  flock 9
  {
    nice -n 19 "${@:2}" && echo 0 >"$result.status"
  } >"$result.log" 2>&1 &
  exec 9>&-
  # shellcheck disable=SC2016 # The inner shell expands it.
  add_check "$1" sh -c 'cat "$0.log" && exit "$(cat "$0.status")"' "$result"
}

# Each stage is sourced in a subshell, so that its environment stays its own.
run_stages() {
  local stage lock
  mkdir -p "$builds"
  reconfigure
  echo 'cmake_policy(VERSION 3.13)' >"$builds/CTestTestfile.cmake"
  for stage in "${root:?}"/scripts/stages/*.sh; do
    # shellcheck source=/dev/null
    (source "$stage")
  done
  for lock in "$builds"/early/*.lock; do
    say "Waiting for $(basename "$lock" .lock)"
    flock "$lock" true
  done
}
