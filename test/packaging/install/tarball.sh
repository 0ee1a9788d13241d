#!/usr/bin/env bash
# The tarball of `make dist` holds every tracked file and no built one, and configures read-only.
# shellcheck source=test/packaging/install/common.sh
source "$(dirname "$0")/common.sh"

if [[ -e $checkout/.git ]]; then
  git -C "$checkout" ls-files >tracked
elif ! cp "$checkout/packaging/sources.txt" tracked; then
  skip "the source is neither a git checkout nor a release"
fi

expect 0 make -s -C "$build" dist distdir="${scratch##*/}/gpuio" GZIP_ENV=--fast
tar -xzf "$scratch/gpuio.tar.gz" --strip-components=1
while read -r file; do
  [[ -f gpuio/$file ]] || fail "the tarball lacks $file"
  [[ ! -x $checkout/$file || -x gpuio/$file ]] || fail "$file is no longer executable"
done <tracked
expect 0 find gpuio -name '*.o' -o -name '*.l[ao]' -o -name .libs -o -name config.h
expect_output ''

chmod -R a-w gpuio
mkdir build && cd build
expect 0 ../gpuio/configure --quiet --disable-dependency-tracking MPICXX="$(configured MPICXX)" \
  MPIFC=no SYCLCXX=no --without-{gtest,hdf5,hip,netcdf,pnetcdf}
# It fails if a source of any target is missing, or if autotools would have to run.
make --dry-run all >commands
! grep -E 'missing.? (aclocal|auto)' commands || fail "the tarball needs autotools"
