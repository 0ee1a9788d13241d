# shellcheck shell=bash
# Programs that Debian lacks, from conda-forge.

# conda_environment FOLDER PACKAGE...: makes it unless it is there. If it cannot, it fails and
# leaves the reason in $why_not.
# shellcheck disable=SC2034 # The caller reads why_not.
conda_environment() {
  local folder=$1
  shift
  [[ ! -s $folder/conda-meta/history ]] || return 0
  why_not="needs micromamba on PATH, to install $*"
  has_command micromamba || return
  say "Installing $* from conda-forge in $folder"
  why_not="micromamba could not install $*; see $folder.log"
  micromamba create --yes --prefix "$folder" --override-channels --channel conda-forge "$@" \
    >"$folder.log" 2>&1 && return
  rm -rf "$folder"
  return 1
}
