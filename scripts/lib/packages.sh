# shellcheck shell=bash
# What the scripts need, by Debian package. Each is tested by use, so one on PATH from a module or
# from conda counts.

has_command() {
  command -v "$1" >/dev/null
}

# has_header HEADER [FLAGS]
has_header() {
  local compiler
  read -ra compiler <<<"${CXX:-c++} ${CPPFLAGS-} ${2-}"
  "${compiler[@]}" -E -x c++ - <<<"#include <$1>" &>/dev/null
}

# Like configure, this takes only the wrapper's flags: conda's names a compiler that may be absent.
has_mpi_header() {
  has_header mpi.h "$("${MPICXX:-mpicxx}" -show 2>/dev/null | grep -o ' -I[^ ]*' | tr -d '\n')"
}

is_present() {
  case $1 in
    cmake) has_command ctest ;;
    g++) has_header filesystem ;;
    hdf5-tools) has_command h5diff ;;
    iproute2) has_command ip && has_command ss ;;
    libfuse3-3) [[ $(PATH=$PATH:/sbin ldconfig -p) == *libfuse3.so.3* ]] ;;
    libamdhip64-dev)
      has_header hip/hip_runtime_api.h "-D__HIP_PLATFORM_AMD__ -I${ROCM_PATH:-/opt/rocm}/include"
      ;;
    libclang-rt-dev) compgen -G "$(clang++ -print-runtime-dir)/libclang_rt.fuzzer*.a" >/dev/null ;;
    libcli11-dev) has_header CLI/Version.hpp ;;
    libdeflate-dev) has_header libdeflate.h ;;
    libisal-dev) has_header isa-l/igzip_lib.h ;;
    libzstd-dev) has_header zstd.h ;;
    zlib1g-dev) has_header zlib.h ;;
    nlohmann-json3-dev) has_header nlohmann/json_fwd.hpp ;;
    libgtest-dev) has_header gtest/gtest.h || pkg-config --exists gtest 2>/dev/null ;;
    libhdf5-mpich-dev) [[ -d /usr/include/hdf5/mpich ]] ;;
    libnetcdf-dev) has_header netcdf.h ;;
    libnetcdff-dev) has_command nf-config ;;
    libmpich-dev) [[ -n ${MPI_LIBS-}${PE_ENV-} ]] || has_mpi_header ;;
    libtool) has_command libtoolize ;;
    qemu-system-x86) has_command qemu-system-x86_64 ;;
    xz-utils) has_command xz ;;
    libze-dev) has_header level_zero/ze_api.h ;;
    mpich) [[ -n ${MPIEXEC-}${MPICXX-}${PE_ENV-} ]] || has_command mpiexec ;;
    *) has_command "$1" ;;
  esac
}

# provide PACKAGE...: installs what is absent if it can, and otherwise leaves the names in $missing.
provide() {
  local package
  missing=()
  for package; do is_present "$package" || missing+=("$package"); done
  if ((${#missing[@]} == 0 || EUID != 0)) || ! has_command apt-get; then return; fi

  say "Installing ${missing[*]}"
  quietly "${builds:?}/apt.log" apt-get update
  DEBIAN_FRONTEND=noninteractive quietly "$builds/apt.log" \
    apt-get install --yes --no-install-recommends "${missing[@]}"
  missing=()
}

require_packages() {
  provide "$@"
  ((${#missing[@]} == 0)) ||
    die "missing: ${missing[*]}. Put them on PATH, or as root: apt-get install ${missing[*]}"
}

prefer_packages() {
  provide "$@"
  ((${#missing[@]} == 0)) || say "Going on without: ${missing[*]}"
}

require_build_packages() {
  require_packages g++ make autoconf automake libtool libmpich-dev mpich libcli11-dev nlohmann-json3-dev
  prefer_packages pkg-config libze-dev libamdhip64-dev libgtest-dev \
    zlib1g-dev libdeflate-dev libisal-dev libzstd-dev
}
