#!/usr/bin/env bash
# On a mock of Cray's wrappers: configure needs no arguments, and the module gets gpuio linked.
# shellcheck source=test/packaging/install/common.sh
source "$(dirname "$0")/common.sh"
for tool in pkg-config gcc g++; do command -v $tool >/dev/null || skip "no $tool"; done
[[ -x $build/examples/reproducer-ze ]] || skip "no Level Zero library to link the example with"

# The MPI under Cray's name for it, beside modules that gpuio must not link.
mkdir bin mpich sci
for name in cc CC ftn; do ln -s "$checkout/test/packaging/install/mock-cray" bin/$name; done
mpi=$(ldd "$build/src/.libs/libgpuio.so" | awk '$1 ~ /^libmpi(ch|_abi)?\.so/ { print $3; exit }')
ln -s "$mpi" mpich/libmpi_gnu_123.so
for name in sci/libsci_gnu_mpi mpich/libmpi_gtl_hsa; do gcc -shared -o $name.so -x c /dev/null; done
describe() {
  printf 'Name: %s\nDescription: a mock\nVersion: 1\nCflags: %s\nLibs: %s\n' "$@" >"$1.pc"
}
describe libsci_mpi '' "-L$outside/sci -Wl,--as-needed,-lsci_gnu_mpi,--no-as-needed"
describe mpich "$(configured mpi_compile_flags)" \
  "-L$outside/mpich -Wl,-rpath,${mpi%/*} -Wl,--as-needed,-lmpi_gnu_123,-lmpi_gtl_hsa,--no-as-needed"
gpu_flags=$(configured ZE_CPPFLAGS) gpu_libraries=$(configured ZE_LIBS)
stage=$outside/stage module=$outside/stage$(configured modulefiledir)/$(configured VERSION)
expect 0 make -s -C "$build" install-exec install-data DESTDIR="$stage"
sed -i "s|\([{=]\)$(configured prefix)|\1$stage$(configured prefix)|" "$module" \
  "$stage$(configured pkgconfigdir)/gpuio.pc"
unset CC CXX MPICXX MPIFC MPI_CPPFLAGS MPI_LIBS
export PATH=$outside/bin:$PATH PKG_CONFIG_PATH=$outside PE_ENV=GNU PE_PKGCONFIG_LIBS=libsci_mpi:mpich

mkdir build
expect 0 env --chdir=build "$checkout/configure" --quiet --no-create
expect_in_output 'compiler     CC '
expect_in_output "MPI          CC (-L$outside/mpich -lmpi_gnu_123)"

# What `module load` does.
while read -r _ variable value; do
  export "$variable=${value//[\{\}]/}${!variable:+:${!variable}}"
done < <(grep ^prepend-path "$module")
# shellcheck disable=SC2086 # Each is a list of flags.
expect 0 cc -Wl,--as-needed -DUSE_LEVEL_ZERO $gpu_flags "$checkout/examples/reproducer.c" \
  -o reproducer $gpu_libraries
expect 0 launch --ranks 2 "$outside/reproducer" "$outside/data"
printf 'AAA\nBBB\n' | cmp - data
