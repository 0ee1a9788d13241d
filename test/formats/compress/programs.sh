#!/usr/bin/env bash
# Usage, in a build folder, with a driver selected: programs.sh hdf5 | netcdf | python
#
# gpuio compresses for programs that reach HDF5 in other ways than the suite's.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"
export GPUIO_STATS=1
bench=(gpuio-bench --gpu "$TEST_GPU" --dir "$scratch" --scale 0.015625 --repeat 1 --only)

case $1 in
  hdf5)
    expect 0 launch --ranks 2 --preload test/fakes/preload/.libs/libyield.so "${bench[@]}" hdf5-masked \
      --direction write
    # Of each method's files, only gpuio's may have been compressed by it.
    files=$(grep -c '^gpuio: .*2 ranks' <<<"$output")
    ((2 * $(grep -c '^  compressed' <<<"$output") <= files)) || fail "pinned is not the stock library"
    ;;
  netcdf)
    [[ -f $build/src/.libs/libgpuio-netcdf.so ]] || skip "built without netCDF"
    expect 0 launch --ranks 1 "${bench[@]}" netcdf-rough
    ;;
  python)
    python=("${PYTHON:-python3}")
    parallel=$("${python[@]}" -c 'import h5py; print(h5py.get_config().mpi)' 2>/dev/null) ||
      skip "found no Python with h5py; set PYTHON"
    [[ $parallel == False ]] || python=(gpuio-run "${python[@]}")
    mkdir prefix && ln -s "$build/src/.libs" prefix/lib
    array='import h5py, numpy; a = numpy.sin(numpy.arange(300000, dtype="f4"))'
    PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$here/../../../python GPUIO_PREFIX=$scratch/prefix \
      expect 0 "${python[@]}" -c "$array; import gpuio
with h5py.File('a.h5', 'w') as f:
    gpuio.write(f.create_dataset('a', a.shape, 'f4', chunks=(50000,), compression=4), a)"
    "${PYTHON:-python3}" -c "$array; assert (h5py.File('a.h5')['a'][:] == a).all()"
    ;;
  *) fail "unknown case $1" ;;
esac
grep -Eq '^  compressed +[1-9]' <<<"$output" || fail "gpuio has compressed nothing"
