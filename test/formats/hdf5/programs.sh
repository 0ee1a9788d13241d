#!/usr/bin/env bash
# programs.sh example|bench|late|static|fortran|too_old
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

find_vendor
libraries=$build/src/.libs
module=$build/test/formats/hdf5/.libs/module.so
debian=$(echo /usr/lib/*/hdf5/mpich)

needs_debians_hdf5() {
  [[ $(ldd "$module") == *libhdf5_mpich* && -d $debian ]] || skip "needs Debian's HDF5 for MPICH"
}

case $1 in
  example)
    program=$build/examples/hdf5-checkpoint-$vendor
    [[ -x $program ]] || skip "configure found no $vendor library to link the example with"
    expect failure launch --ranks 2 --preload "$libraries/libgpuio.so" "$program" "$scratch/out.h5"
    expect 0 launch --ranks 2 gpuio-run "$program" "$scratch/out.h5"
    expect 0 h5dump -d field -b LE -o field out.h5
    perl -e 'print pack("d<*", 0 .. 2 * 64**2 - 1)' | cmp - field
    ;;
  bench)
    bench=(gpuio-bench --gpu "$vendor" --dir "$scratch" --scale 0.0003 --repeat 1)
    workloads=(hdf5-{checkpoint,slabs,no-ghosts,independent,chunked,float,deflate})
    expect 0 launch --ranks 2 --preload test/fakes/preload/.libs/libyield.so "${bench[@]}" \
      "${workloads[@]/#/--only=}"
    [[ $(grep -c ' x pinned' <<<"$output") == 14 ]] || fail "a result is missing"
    [[ -z $(ls -A) ]] || fail "it left its file"
    expect 1 launch --ranks 1 "${bench[@]}" --door none --only hdf5-slabs
    expect_in_output 'hdf5-slabs needs libgpuio-hdf5.so preloaded'
    ;;
  late)
    expect 0 gpuio-run "$build/test/formats/hdf5/loader" "$module" out.h5
    ;;
  static)
    needs_debians_hdf5
    [[ -f $build/test/mpi/.libs/libapplication.a ]] || skip "needs the build's object files"
    echo 'int round_trip(const char*); int main(void) { return round_trip("out.h5"); }' >main.c
    expect 0 mpicc.mpich main.c "$build"/test/formats/hdf5/.libs/*module.o \
      "$build/test/mpi/.libs/libapplication.a" -lstdc++ \
      -rdynamic -Wl,--whole-archive "$debian/libhdf5.a" -Wl,--no-whole-archive \
      -Wl,--wrap=H5Dwrite,--wrap=H5Dread -L"$libraries" -Wl,-rpath,"$libraries" -lgpuio-hdf5 \
      -lcrypto -lcurl -lsz -lz -lm
    expect 0 ./a.out
    ;;
  fortran)
    needs_debians_hdf5
    command -v gfortran >/dev/null || skip "needs gfortran"
    expect 0 gfortran -I/usr/include/hdf5/mpich "$here/../../formats/hdf5/from_fortran.f90" \
      "$build/test/formats/netcdf/.libs/device_copy.so" -Wl,-rpath,"$build/test/formats/netcdf/.libs" -L"$debian" -lhdf5_fortran -lhdf5
    expect 0 gpuio-run ./a.out
    ;;
  too_old)
    command -v cc >/dev/null || skip "needs a C compiler"
    # A stand-in with an old version number, ahead of the real library.
    echo 'int H5get_libversion(int* a, int* b, int* c) { *a = 1, *b = 8, *c = 23; return 0; }
      int H5Dwrite(void) { return 0; } int H5Dread(void) { return 0; }' >old.c
    expect 0 cc -shared -fPIC -o old.so old.c
    expect 1 env LD_PRELOAD="$scratch/old.so" gpuio-run "$build/test/formats/hdf5/loader" "$module" out.h5
    expect_in_output 'H5Dwrite: device memory needs HDF5 1.10 to 2.x, and this is 1.8.23'
    ;;
  *) fail "unknown case $1" ;;
esac
