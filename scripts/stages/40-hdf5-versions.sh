# shellcheck shell=bash
# The werror build's frontend, as it is, under conda-forge's newer HDF5s, its parallel netCDF and their
# MPICH.
# shellcheck source=scripts/lib/conda.sh
source "${root:?}/scripts/lib/conda.sh"
build=${builds:?}/werror

skip_version() {
  add_check "hdf5-$version/all" sh -c "echo \"skipped: $1\" && exit 77"
}

# add_version VERSION [PACKAGE]...
add_version() {
  version=$1
  local folder=$builds/hdf5-$version driver=ze
  local prefix=$folder/prefix
  if ! has_command h5diff || [[ $(ldd "$build/test/formats/hdf5/suite" 2>&1) != *libmpich.so.12* ]]; then
    skip_version "needs h5diff, and a build with the MPICH and HDF5 of Debian"
    return
  fi
  mkdir -p "$folder/mpi"
  if ! conda_environment "$prefix" "hdf5=$version.*=mpi_mpich*" "${@:2}"; then
    skip_version "${why_not:?}"
    return
  fi
  say "Building the HDF5 tests in $folder"
  quietly "$folder/make.log" make -C "$folder" -j "$JOBS" -f "$root/test/formats/hdf5/other_version.mk" \
    BUILD="$build" PREFIX="$prefix" wrappers suite
  # The two MPICHs have one ABI under two names, and the process must have only one of them.
  ln -sf "$prefix/lib/libmpi.so.12" "$folder/mpi/libmpich.so.12"
  ! grep -q '^have_cuda=yes' "$build/test/packaging/ctest/configured.sh" || driver=cuda
  local libraries=$folder/mpi:$build/test/fakes/drivers/cuda/.libs:$prefix/lib
  local settings="[[LD_LIBRARY_PATH=$libraries]]"

  add_to_suite "set(GPUIO_TEST_PREFIX hdf5-$version/)" "set(GPUIO_BUILD_DIR [[$build]])" \
    "gpuio_add_hdf5_suite(NAME $driver DRIVER $driver PROGRAM [[$folder/suite]] GROWTH
       MPIEXEC [[$prefix/bin/mpiexec]] ENV $settings)"
  if [[ -f $build/test/formats/compress/suite ]]; then
    quietly "$folder/make.log" make -C "$folder" -j "$JOBS" -f "$root/test/formats/hdf5/other_version.mk" \
      BUILD="$build" PREFIX="$prefix" compress_suite
    add_to_suite "gpuio_add_compress_suite(NAME compress.$driver DRIVER $driver ALL
      PROGRAM [[$folder/compress_suite]] MPIEXEC [[$prefix/bin/mpiexec]] ENV $settings)"
  fi
  [[ ${2-} == h5py ]] || return 0
  add_to_suite "gpuio_add_test(NAME h5py LABELS hdf5 ENV $settings
    COMMAND src/tools/gpuio-run [[$prefix/bin/python]] [[$root/test/formats/hdf5/host_arrays.py]])"
  if [[ -f $build/src/.libs/libgpuio-netcdf.so ]]; then
    quietly "$folder/make.log" make -C "$folder" -j "$JOBS" -f "$root/test/formats/hdf5/other_version.mk" \
      BUILD="$build" PREFIX="$prefix" netcdf_suite checkpoint-netcdf
    add_to_suite "gpuio_add_test(NAME writebehind.netcdf.kills DRIVER $driver PROCESSORS 2
      ENV $settings [[MPIEXEC=$prefix/bin/mpiexec]] [[PROGRAMS=$folder]]
      COMMAND [[$root/test/mpi/writebehind/checkpoint.sh]] netcdf 2 kills)"
    add_to_suite "gpuio_add_netcdf_suite(NAME netcdf.$driver DRIVER $driver PARALLEL
      PROGRAM [[$folder/netcdf_suite]] MPIEXEC [[$prefix/bin/mpiexec]] ENV $settings)"
  fi
  [[ ! -f $build/test/formats/compress/suite ]] || add_to_suite "gpuio_add_test(NAME compress.python
    DRIVER $driver LABELS hdf5 ENV [[PYTHON=$prefix/bin/python]]
    COMMAND [[$root/test/formats/compress/programs.sh]] python)"
  # The Python package, in an environment whose MPI is not the one that gpuio was built for.
  add_to_suite "gpuio_add_python_tests([[PYTHON=$prefix/bin/python]])"
}

add_version 1.14 h5py 'h5py=*=mpi_mpich*' mpi4py pip setuptools 'libnetcdf=*=mpi_mpich*'
add_version 2
