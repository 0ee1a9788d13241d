# shellcheck shell=bash
# conda-forge's MPICH 3.3.2, the nearest thing to Cray's MPICH 8. It has no MPI 4, and it holds its
# global lock while it waits for one of gpuio's requests.
# shellcheck source=scripts/lib/conda.sh
source "${root:?}/scripts/lib/conda.sh"
prefix=${builds:?}/conda-mpich3

why_not="needs CUDA's headers and the mpich of Debian"
if ! grep -q '^have_cuda=yes' "$builds/werror/test/packaging/ctest/configured.sh" ||
  ! werror_is_for_debians_mpich || ! conda_environment "$prefix" mpich=3.3.2; then
  add_check mpich3/all sh -c "echo \"skipped: \$0\" && exit 77" "$why_not"
  return
fi

# The two MPIs have one ABI, so only the files that ask for MPI 4 are compiled again.
reuse_objects mpich3 src test
while read -r file; do
  name=$(basename "$file" .cpp)
  rm -f "$builds/mpich3/${file%/*}"/{,.libs/}{,*-}"$name".{o,lo}
done < <(cd "$root" && grep -rlE --include='*.cpp' 'MPI_VERSION|SKIP_WITHOUT_LARGE_COUNTS' src test)

# C++ would mangle the names of functions that take its "long long" unlike those with Debian's "long".
mkdir -p "$builds/mpich3/mpi" && cp "$prefix"/include/mpi{,o}.h "$builds/mpich3/mpi"
sed -i -E 's/^typedef long long (MPI_(Offset|Count);)/typedef long \1/' "$builds"/mpich3/mpi/*.h

# Its compiler wrapper names a compiler of conda's own.
configure_build mpich3 --enable-werror MPIEXEC="$prefix/bin/mpiexec" CXXFLAGS=-O0 \
  MPI_CPPFLAGS="-isystem $builds/mpich3/mpi" MPI_LIBS="-L$prefix/lib -Wl,-rpath,$prefix/lib -lmpi"
make_build mpich3 src/libgpuio.la test/mpi/suite test/fakes/drivers/cuda/libcuda.la \
  test/fakes/preload/lib{yield,file_spy,nodes,collective_spy,striped_fs}.la

add_check mpich3/mpi env --unset=MPIEXEC --chdir="$builds/mpich3" \
  ctest --output-on-failure --no-label-summary --no-tests=error --tests-regex \
  '^mpi\.cuda\.(calls|datatypes|collectives|faults|background|parallel\.(threads|floor\.(2_nodes|threads)))$'
