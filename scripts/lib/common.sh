# shellcheck shell=bash
# Sourced first by every script. BUILD_DIR is where the builds go, and JOBS how many at a time.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
builds=$(realpath --canonicalize-missing "${BUILD_DIR:-$root/build}")
export JOBS=${JOBS:-$(nproc)}

say() {
  echo "==> $*"
}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# quietly LOG COMMAND...: shows the end of the command's output only if it fails.
quietly() {
  local log=$1
  shift
  mkdir -p "${log%/*}"
  "$@" >"$log" 2>&1 && return
  tail -n 50 "$log" >&2
  die "'$*' failed; its whole output is in $log"
}

# Answers --help with the script's opening comment, and refuses any other argument.
no_more_arguments() {
  case ${1-} in
    '') ;;
    -h | --help) sed -n '1d; /^#/!q; /^# shellcheck/d; s/^# \?//p' "$0" && exit ;;
    *) die "unknown argument '$1'; see --help" ;;
  esac
}

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/build.sh
source "$root/scripts/lib/build.sh"
