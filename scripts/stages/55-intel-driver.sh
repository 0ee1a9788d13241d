# shellcheck shell=bash
# Intel's own Level Zero driver, which needs no GPU, under the newest loader and under Aurora's.
# shellcheck source=scripts/lib/conda.sh
source "${root:?}/scripts/lib/conda.sh"
folder=${builds:?}/intel

skip_check() {
  add_check "$1" sh -c "echo \"skipped: \$0\" && exit 77" "$2"
}

# Unpacks the driver from Debian sid, with the libraries that it needs. Nothing is installed.
unpack_driver() {
  local mirror suite package
  local private=(-oDir::Etc::sourcelist="$folder/sources.list" -oDir::Etc::sourceparts="$folder/empty"
    -oDir::State::Lists="$folder/lists" -oDir::State::status=/dev/null -oDir::Cache="$folder/cache"
    -oDir::Cache::archives="$folder/cache/archives")
  mkdir -p "$folder"/{lists/partial,cache/archives/partial,empty}
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' | grep -v security | sed -n 1p)
  for suite in trixie sid; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$folder/sources.list"
  apt-get "${private[@]}" update &&
    apt-get "${private[@]}" install --download-only --yes --no-install-recommends -t sid \
      libze-intel-gpu1 libze1 libigc2 libigdfcl2 || return
  for package in "$folder"/cache/archives/*.deb; do dpkg -x "$package" "$folder/partial" || return; done
  mv "$folder/partial" "$folder/root"
}

# add_run NAME [LOADER]
add_run() {
  add_check "$1" env --chdir="$builds/werror" "$root/test/fakes/drivers/intel/run" "$folder/root" "${@:2}"
}

why_not=''
if ! grep -q '^have_ze=yes' "$builds/werror/test/packaging/ctest/configured.sh"; then
  why_not="built without Level Zero"
elif [[ $(uname -m) != x86_64 ]] || ! has_command apt-get; then
  why_not="needs apt-get on x86-64, to fetch Intel's driver"
elif [[ ! -d $folder/root ]]; then
  say "Unpacking Intel's driver in $folder"
  unpack_driver >"$folder.log" 2>&1 || why_not="could not fetch Intel's driver; see $folder.log"
fi
if [[ -n $why_not ]]; then
  skip_check intel/all "$why_not"
else
  add_run intel/newest-loader
  if conda_environment "$folder/loader" level-zero=1.24; then
    # The environment's other libraries are older than the driver needs.
    mkdir -p "$folder/loader/only"
    cp "$folder"/loader/lib/libze_*.so.1 "$folder/loader/only"
    add_run intel/loader-1.24 "$folder/loader/only"
  else
    skip_check intel/loader-1.24 "$why_not"
  fi
fi

# That driver builds the kernel but cannot run it. PoCL runs the same SPIR-V on the CPU.
pocl=$builds/conda-pocl
if conda_environment "$pocl" pocl-cpu=7.1; then
  add_check intel/spirv-on-pocl env TEST_SPIRV=1 LD_LIBRARY_PATH="$pocl/lib" \
    OCL_ICD_VENDORS="$pocl/etc/OpenCL/vendors" POCL_CACHE_DIR="$pocl/cache" \
    "$builds/werror/test/unit/kernel/kernel_test"
else
  skip_check intel/spirv-on-pocl "$why_not"
fi
