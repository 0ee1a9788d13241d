#!/usr/bin/env bash
# fortran.sh netcdf|pnetcdf: that library's Fortran bindings, on device memory.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

find_vendor
command -v gfortran >/dev/null || skip "needs gfortran"
if [[ $1 == netcdf ]]; then
  command -v nf-config >/dev/null || skip "needs netcdf-fortran"
  read -ra flags <<<"$(nf-config --fflags) $(nf-config --flibs)"
else
  folder=$(ldd "$build/test/formats/pnetcdf/suite" | awk '$1 ~ /^libpnetcdf/ { print $3 }')
  prefix=${folder%/*/*}
  [[ -f $prefix/include/pnetcdf.inc && -f $prefix/include/mpif.h ]] ||
    skip "needs a PnetCDF with Fortran, in its MPI's prefix"
  flags=(-DPNETCDF -I"$prefix/include" -L"$prefix/lib" "-Wl,-rpath,$prefix/lib" -lpnetcdf -lmpifort
    '-Wl,--allow-shlib-undefined')
fi
module=$build/test/formats/netcdf/.libs/device_copy.so
expect 0 gfortran "$here/../../formats/netcdf/from_fortran.F90" "$module" -Wl,-rpath,"${module%/*}" "${flags[@]}"
expect failure env LD_PRELOAD="$build/src/.libs/libgpuio.so" ./a.out
expect 0 gpuio-run ./a.out
