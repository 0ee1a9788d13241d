# shellcheck shell=bash
# Each build has a name, which is its folder in $builds.

# Where Debian's ccache is installed, a second checkout or build costs little.
if [[ -d /usr/lib/ccache && $PATH != */usr/lib/ccache* ]]; then
  export PATH=/usr/lib/ccache:$PATH CCACHE_BASEDIR=${root:?} CCACHE_NOHASHDIR=1
fi

# Once is enough for a script and those that it starts, which may run at the same time.
reconfigure() {
  quietly "${builds:?}/autoreconf.log" autoreconf --install "${root:?}"
  export RECONFIGURED=$root
}

# configure_build NAME [CONFIGURE_ARGUMENT]...
# It configures every time, so that a newly installed package is noticed.
configure_build() {
  local folder=${builds:?}/$1
  say "Configuring in $folder"
  [[ ${RECONFIGURED-} == "${root:?}" ]] || reconfigure
  quietly "$folder/configure.log" env --chdir="$folder" "$root/configure" "${@:2}"
  sed -n '/^gpuio [0-9]/,/^$/p' "$folder/configure.log"
  grep -q '^have_.*=yes' "$folder/test/packaging/ctest/configured.sh" ||
    die "missing: libze-dev, libamdhip64-dev, or a CUDA Toolkit (set CUDA_HOME)"
}

# make_build NAME [TARGET]...
make_build() {
  say "Building with $JOBS jobs; the log is $builds/$1/make.log"
  quietly "$builds/$1/make.log" make -C "$builds/$1" -j "$JOBS" "${@:2}"
}
