# shellcheck shell=bash
# A real GPU-aware MPI: conda-forge's Open MPI, whose CUDA support accepts the software driver.
# shellcheck source=scripts/lib/conda.sh
source "${root:?}/scripts/lib/conda.sh"
prefix=${builds:?}/open-mpi-prefix

skip_open_mpi() {
  # shellcheck disable=SC2016 # The inner shell expands it.
  add_check open-mpi/all sh -c 'echo "skipped: $0" && exit 77' "$1"
}

if ! grep -q '^have_cuda=yes' "$builds/werror/test/packaging/ctest/configured.sh"; then
  skip_open_mpi "built without CUDA"
elif ! conda_environment "$prefix" 'openmpi=5.0'; then
  skip_open_mpi "$why_not"
else
  unset MPI_CPPFLAGS MPI_LIBS
  reuse_objects open-mpi src/device src/kernel src/tools/{cli,gpu} test/fakes/drivers
  configure_build open-mpi --enable-werror MPICXX="$prefix/bin/mpicxx" MPIEXEC="$prefix/bin/mpiexec" \
    CXXFLAGS=-Og
  # No test in these folders runs there.
  make_build open-mpi mpi-suite "test_mpi_suite_OBJECTS=\$(filter-out \
    test/mpi/direct/% test/mpi/kernel/% test/mpi/sweep/%,\$(am_test_mpi_suite_OBJECTS))"
  add_to_suite "set(GPUIO_TEST_PREFIX open-mpi/)" "set(GPUIO_BUILD_DIR [[$builds/open-mpi]])" \
    "gpuio_add_open_mpi_tests()"
fi
