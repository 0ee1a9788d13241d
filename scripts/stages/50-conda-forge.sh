# shellcheck shell=bash
# conda-forge's MPICH 5: PnetCDF, mpi4py, and the core of the MPI suite on one driver.
# shellcheck source=scripts/lib/conda.sh
source "${root:?}/scripts/lib/conda.sh"
prefix=${builds:?}/conda-mpich5

if ! conda_environment "$prefix" 'mpich=5' 'libpnetcdf=*=mpi_mpich*' mpi4py python numpy; then
  add_check mpich5/all sh -c "echo \"skipped: \$0\" && exit 77" "$why_not"
  return
fi

# The caller's choice of MPI is for the other stages. -Og is for a short compile.
unset MPIEXEC MPI_CPPFLAGS MPI_LIBS
! werror_is_for_debians_mpich || reuse_objects mpich5 src test
configure_build mpich5 --enable-werror --with-pnetcdf="$prefix" MPICXX="$prefix/bin/mpicxx" \
  CXXFLAGS=-Og

drivers=()
if grep -q '^have_ze=yes' "$builds/mpich5/test/packaging/ctest/configured.sh"; then
  driver=ze
  drivers+=(test/fakes/drivers/ze/libze_softgpu.la)
fi
if grep -q '^have_cuda=yes' "$builds/mpich5/test/packaging/ctest/configured.sh"; then
  driver=cuda
  drivers+=(test/fakes/drivers/cuda/libcuda.la)
fi
make_build mpich5 src/libgpuio.la src/libgpuio-pnetcdf.la src/tools/gpuio-run "${drivers[@]}" \
  test/fakes/preload/libyield.la test/fakes/preload/libfile_spy.la test/mpi/suite test/mpi/late_loader \
  test/formats/pnetcdf/suite test/formats/pnetcdf/late_module.la test/fakes/preload/libnth_fault.la \
  test/formats/netcdf/device_copy.la test/formats/wrapper/libpoison.la test/mpi/late_module.la \
  examples/patterns/many_variables \
  test/mpi/writebehind/checkpoint-pnetcdf

# add_selection NAME PATTERN: only these tests of the build can run, so they get a CTest of their own.
add_selection() {
  add_check "mpich5/$1" env --unset=MPIEXEC --unset=PYTHON --chdir="$builds/mpich5" \
    ctest --output-on-failure --no-label-summary --no-tests=error --tests-regex "$2"
}
add_selection pnetcdf '^(writebehind\.)?pnetcdf\.|^patterns\.many|^install\.symbols\.libgpuio-pnetcdf'
add_selection mpi "^mpi\.$driver\.(calls|datatypes|collectives|faults|random\.2_ranks|background)\$"
add_selection python '^languages\.python\.'

# Debian has no PnetCDF for MPICH, so the sanitizers' own stage cannot reach this wrapper.
add_check sanitizers/pnetcdf env --unset=MPIEXEC BUILD_DIR="$builds" "$root/scripts/sanitize" \
  --wrapper pnetcdf --from "$builds/mpich5" address

require_packages clang-tidy
add_check lint/tidy-pnetcdf env BUILD_DIR="$builds/pnetcdf-tidy" MPICXX="$prefix/bin/mpicxx" \
  LINT_CONFIGURE="--with-pnetcdf=$prefix" "$root/scripts/lint" tidy pnetcdf/
