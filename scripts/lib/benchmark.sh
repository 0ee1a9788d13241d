# shellcheck shell=bash
# What scripts/run-ior and scripts/run-h5perf share: options, runs, verdicts and the table.
#
# The script defines `rates LOG`, which prints the write and the read rate, and sets $wrong_data to
# the words with which its program reports a failed check.

build='' tools='' installed=false folder=$PWD ranks=2 driver=auto buffers=auto seconds=600
program='' cases=() scratch='' device='' wrong_data='' failures=0

# read_arguments [OPTION]... PROGRAM [CASE]...
read_arguments() {
  while [[ ${1-} == -* ]]; do
    case $1 in
      --build) build=${2-} ;;
      --dir) folder=${2-} ;;
      --ranks) ranks=${2-} ;;
      --driver) driver=${2-} ;;
      --buffers) buffers=${2-} ;;
      --timeout) seconds=${2-} ;;
      *) no_more_arguments "$1" ;;
    esac
    shift 2 || die "$1 needs a value"
  done
  (($# > 0)) || die "no program given; see --help"
  [[ $ranks =~ ^[1-9][0-9]*$ ]] || die "--ranks is a positive number, not '$ranks'"
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || die "--timeout is a positive number, not '$seconds'"
  [[ $driver =~ ^(auto|gpu|cuda|ze)$ ]] || die "--driver is auto, gpu, cuda or ze, not '$driver'"
  [[ $buffers =~ ^(auto|own|mirror)$ ]] || die "--buffers is auto, own or mirror, not '$buffers'"
  [[ -d $folder ]] || die "no such folder: $folder"
  find_gpuio
  program=$(type -P "$1") || die "cannot run $1"
  program=$(realpath --no-symlinks "$program")
  # shellcheck disable=SC2034 # The script reads it.
  cases=("${@:2}")
}

# Sets $build, $tools and $installed.
find_gpuio() {
  if [[ -z $build ]]; then
    build=${builds:?}/default
    if [[ ! -d $build ]] && has_command gpuio-run; then
      build=$(dirname "$(realpath "$(type -P gpuio-run)")")/..
    fi
  fi
  build=$(realpath --canonicalize-missing "$build")
  if [[ -f $build/src/.libs/libgpuio.so && -f $build/test/mpi/mirror/.libs/libmirror.so ]]; then
    tools=$build/src/tools
  elif [[ -x $build/bin/gpuio-run ]]; then
    tools=$build/bin installed=true
    [[ $driver =~ ^(auto|gpu)$ ]] || die "an installed gpuio has no software driver"
    driver=gpu
  else
    die "$build holds no build of gpuio and its tests, and no installation: give --build"
  fi
}

require_mirror_if_used() {
  [[ $buffers == mirror && $installed == true ]] || return 0
  die "$program has no GPU buffers of its own here, and an installed gpuio has no mirror:" \
    "see docs/benchmarks.md, or run scripts/test and leave out --build"
}

launch() {
  # With an installed gpuio, $scratch stands in for the build folder.
  local home=$build
  ! $installed || home=$scratch
  (cd "$home" && "${root:?}/test/packaging/ctest/launch" --timeout "$seconds" "$@")
}

mpi_library_of() {
  ldd "$1" 2>/dev/null | awk '$1 ~ /^libmpi(ch)?\.so/ { print $1 }' || true
}

# Sets $driver, $vendor and $device, and makes $scratch.
prepare() {
  local theirs ours choice
  theirs=$(mpi_library_of "$program") ours=$(mpi_library_of "$tools/gpuio-bench")
  [[ -z $theirs || -z $ours || $theirs == "$ours" ]] ||
    die "$program uses $theirs, but $build is built for $ours: give --build"

  scratch=$(mktemp -d "$(realpath "$folder")/gpuio-${0##*/}-XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  if $installed; then
    mkdir -p "$scratch/test/packaging/ctest"
    echo configured_mpiexec=mpiexec >"$scratch/test/packaging/ctest/configured.sh"
  fi

  for choice in gpu:cuda gpu:ze cuda:cuda ze:ze; do
    [[ $driver == auto || $driver == "${choice%:*}" ]] || continue
    vendor=${choice#*:}
    device=$(launch --driver "${choice%:*}" "$tools/gpuio-bench" --gpu "$vendor" --print-device \
      2>/dev/null) && break
    device=''
  done
  [[ -n $device ]] || die "found no device for --driver $driver"
  driver=${choice%:*}
}

# print_row NAME CELL CELL CELL CELL VERDICT
print_row() {
  printf '%-24s %11s %11s %13s %13s  %s\n' "$@"
}

print_heading() {
  echo "Program:         $program, $ranks ranks, in $folder"
  if [[ $driver == gpu ]]; then
    echo "Device:          $device"
  else
    echo "Device:          $device, a software driver: the rates say nothing of a GPU"
  fi
  echo "Host buffers:    without gpuio"
  if [[ $buffers == own ]]; then
    echo "Device buffers:  the program's own"
  else
    echo "Device buffers:  mirrored at each MPI-IO call; the rates include the mirror's copies"
  fi
  echo
  print_row MiB/s "host write" "host read" "device write" "device read" result
}

# run_once host|own|mirror ARGUMENT...: sets $measured, and $problem if there is one.
run_once() {
  local way=$1 log=$scratch/log report=$scratch/mirrored loading=() status=0
  case $way in
    own) loading=("$tools/gpuio-run") ;;
    mirror)
      # Not gpuio-run, which would put gpuio ahead of the mirror.
      loading=(--preload test/mpi/mirror/.libs/libmirror.so --preload src/.libs/libgpuio.so
        --env "TEST_MIRROR_REPORT=$report")
      ;;
  esac
  rm -rf "$scratch/data" "$report"
  mkdir "$scratch/data"
  launch --driver "$driver" --ranks "$ranks" --env "HDF5_PARAPREFIX=$scratch/data" \
    "${loading[@]}" "$program" "${@:2}" >"$log" 2>&1 || status=$?

  read -ra measured <<<"$(rates "$log")"
  problem=''
  if grep -aqF "$wrong_data" "$log"; then
    problem="wrong data"
  elif ((status != 0)); then
    problem="exit status $status"
  elif ((${#measured[@]} != 2)); then
    problem="no rates in its output"
  elif [[ $way == mirror && ! -s $report ]]; then
    problem="no call was mirrored"
  fi
  [[ -n $problem ]] || return 0
  measured=(- -)
  tail -n 30 "$log" | sed 's/^/    /' >&2
}

# run_case NAME ARGUMENT...: prints one row. $own_arguments go last, for the program's own buffers.
own_arguments=()
run_case() {
  local cells verdict='' measured problem
  run_once host "${@:2}"
  cells=("${measured[@]}")
  [[ -z $problem ]] || verdict="host: $problem"
  run_once "$buffers" "${@:2}" "${own_arguments[@]}"
  [[ -z $problem ]] || verdict+="${verdict:+; }device: $problem"
  [[ -z $verdict ]] || failures=$((failures + 1)) verdict="FAILED ($verdict)"
  print_row "$1" "${cells[@]}" "${measured[@]}" "${verdict:-verified}"
}

finish() {
  ((failures == 0)) || die "$failures failed"
}
