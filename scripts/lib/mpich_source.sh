# shellcheck shell=bash
# Debian's mpich source package.

# Writes the system's package sources again as deb-src entries, into a folder.
write_source_lists() {
  local list
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.list; do
    [[ ! -f $list ]] || sed -n 's/^deb /deb-src /p' "$list"
  done | sort -u >"$1/all.list"
  for list in /etc/apt/sources.list.d/*.sources; do
    [[ ! -f $list ]] || sed 's/^Types:.*/Types: deb-src/' "$list" >"$1/${list##*/}"
  done
}

# unpack_mpich FOLDER: does nothing if it is there. It leaves the system's apt as it is, and needs
# no root. Debian's patches are for its own build, so they are not applied.
unpack_mpich() {
  [[ ! -f $1/configure ]] || return 0
  has_command apt-get || die "apt-get is needed to fetch Debian's mpich; see adio/graft for other sources"
  local apt=$1.apt
  mkdir -p "$apt"/{parts,lists/partial,cache} "$1.partial"
  write_source_lists "$apt/parts"
  local options=(-o "Dir::Etc::SourceParts=$apt/parts" -o Dir::Etc::SourceList=/dev/null
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache")
  say "Fetching Debian's mpich source package"
  # A third party's repository may have no sources, which does not matter here.
  apt-get "${options[@]}" update >"$apt/update.log" 2>&1 || true
  quietly "$apt/source.log" env --chdir="$apt" apt-get "${options[@]}" source --download-only mpich
  tar -xf "$apt"/mpich_*.orig.tar.?z -C "$1.partial" --strip-components=1
  rm -rf "$1" "$apt"
  mv "$1.partial" "$1"
}
