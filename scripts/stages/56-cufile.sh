# shellcheck shell=bash
# NVIDIA's own libcufile, which without a GPU runs in its compatibility mode.
# shellcheck source=scripts/lib/conda.sh
source "${root:?}/scripts/lib/conda.sh"
prefix=${builds:?}/conda-cufile

# Its dependencies are for RDMA, which it does without.
if conda_environment "$prefix" --no-deps libcufile=1.15; then
  add_check cufile/real env --chdir="$builds/werror" "$root/test/fakes/cufile/real" "$prefix/lib/libcufile.so.0"
else
  add_check cufile/real sh -c "echo \"skipped: \$0\" && exit 77" "$why_not"
fi
