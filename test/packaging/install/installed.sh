#!/usr/bin/env bash
# Installs into a staging folder, uses that copy as a user would, and uninstalls it.
# shellcheck source=test/packaging/install/common.sh
source "$(dirname "$0")/common.sh"
for tool in pkg-config cmake; do command -v $tool >/dev/null || skip "no $tool"; done
use_gpu_flags

stage=$outside/stage
prefix=$stage$(configured prefix) bin=$stage$(configured bindir) lib=$stage$(configured libdir)
export PKG_CONFIG_PATH=$lib/pkgconfig

# compile OPTIONS ARGUMENT...: OPTIONS is one string, as pkg-config prints it.
compile() {
  local words
  read -ra words <<<"$1"
  expect 0 cc -Wl,--as-needed "${@:2}" "${words[@]}"
}

ask() {
  pkg-config --define-variable=prefix="$prefix" "$@" gpuio
}

expect_reproduced() {
  rm -f data
  expect 0 launch --ranks 2 "$@" "$outside/data"
  printf 'AAA\nBBB\n' | cmp - data
}

expect_installed_copy() {
  expect 0 ldd "$1"
  expect_in_output "libgpuio.so.0 => $lib/"
  expect_in_output "libgpuio-core.so.0 => $lib/"
  local name
  for name in libgpuio-{hdf5,pnetcdf,netcdf}.so.0; do
    [[ ! -f $lib/$name ]] || expect_in_output "$name => $lib/"
  done
}

check_pkg_config() {
  [[ "gpuio-run $(ask --modversion)" == "$("$bin/gpuio-run" --version)" ]] || fail "wrong version"
  compile "$(ask --cflags --libs)" api.c -o api
  expect 0 launch --ranks 1 "$outside/api"

  compile "$(ask --cflags) $gpu_flags $mpi_libraries $gpu_libraries" -shared -fPIC \
    -Dmain=reproducer_main reproducer.c -o libreproducer.so
  compile "$(ask --libs) $gpu_libraries" indirect.c "$outside/libreproducer.so" -o indirect
  expect_installed_copy indirect
  expect_reproduced "$outside/indirect"
}

check_cmake() {
  expect 0 cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$prefix;$lib/cmake" -DGPU_FLAGS="$gpu_flags" \
    -DGPU_LIBRARIES="$gpu_libraries" -DMPI_LIBRARIES="$mpi_libraries"
  expect 0 cmake --build cmake
  expect_installed_copy cmake/reproducer
  expect_reproduced "$outside/cmake/reproducer"
  expect 0 launch --ranks 1 "$outside/cmake/api"
  expect_output ''
}

# gpuio is private to a library of the program, which itself links the MPI or an I/O library.
check_link_order() {
  local pair name
  compile "$(ask --libs)" -shared -x c /dev/null -x none -o libprivate.so
  echo 'int main(void) { return 0; }' >idle.c
  local link=('-Wl,--no-as-needed' idle.c "$outside/libprivate.so" -o late)
  compile "$mpi_libraries" "${link[@]}"
  expect 0 ./late
  expect_in_output 'gpuio: libgpuio.so.0 comes after libmpi'
  for pair in hdf5:H5Dwrite pnetcdf:ncmpi_open netcdf:nc_put_vara; do
    name=${pair%:*}
    cc -shared -o "lib$name.so" -x c - <<<"void ${pair#*:}(void) {}"
    compile "$outside/lib$name.so" "${link[@]}"
    expect 0 ./late
    if [[ ! -f $lib/libgpuio-$name.so ]]; then expect_output '' && continue; fi
    expect_in_output "gpuio: libgpuio-$name.so.0 comes after lib$name.so in the link order"
    expect 0 "$bin/gpuio-run" ./late
    expect_output ''
    compile "$(ask --libs) $outside/lib$name.so" "${link[@]}"
    expect 0 ./late
    expect_output ''
  done
}

check_ior() {
  local run=("$checkout/scripts/run-ior" --ranks 1) fake=$checkout/test/mpi/languages/fake_benchmark
  diff -r "$checkout/ior-configs" "$stage$(configured pkgdatadir)/ior-configs"
  export FAKE_CALLS=$outside/calls
  FAKE_HELP=--gpuDirect expect 0 "${run[@]}" --build "$prefix" --buffers own "$fake" easy
  [[ $output =~ easy\ +100.50\ +200.25\ +30.50\ +40.25\ +verified ]] || fail "the table is wrong"
  BUILD_DIR=$outside/none PATH=$bin:$PATH expect 1 "${run[@]}" "$fake" easy
  expect_in_output 'an installed gpuio has no mirror'
}

check_tools() {
  expect_reproduced "$bin/gpuio-run" "$build/examples/reproducer-$TEST_GPU"
  expect 0 launch --ranks 1 "$bin/gpuio-info" --check "$outside" --gpu "$TEST_GPU"
  expect_in_output "through $lib/libgpuio.so"
  expect 0 "$bin/gpuio-run" --explain-crash grep -c "$lib/libgpuio-crash.so" /proc/self/maps
}

check_python() {
  local package
  package=$stage$(configured pythondir)
  diff -r --exclude=__pycache__ "$checkout/python/gpuio" "$package/gpuio"
  for python in python3 /usr/bin/python3; do
    $python -c 'import numpy' 2>/dev/null || continue
    expect 0 env PYTHONPATH="$package" $python -c 'import gpuio; print(open("/proc/self/maps").read())'
    expect_in_output "$lib/libgpuio.so"
    return
  done
  echo "skipped the import: no python3 has NumPy"
}

check_manual() {
  local man tool word
  man=$stage$(configured mandir)
  [[ -s $man/man7/gpuio.7 ]] || fail "no gpuio.7"
  for tool in "$bin"/*; do
    for word in $("$tool" --help | grep -oE -- '--[a-z][a-z-]+'); do
      grep -qF -- "${word//-/\\-}" "$man/man1/${tool##*/}.1" || fail "${tool##*/}.1 lacks $word"
    done
  done
  while read -r word; do
    [[ -s $man/man3/$word.3 ]] || fail "no manual page for $word"
  done < <(sed -n 's/^int \(gpuio_[a-z_]*\)(.*/\1/p' "$stage$(configured pkgincludedir)/gpuio.h")
}

check_module_file() {
  local file
  file=$stage$(configured modulefiledir)/$(ask --modversion)
  [[ $(head -n 1 "$file") == '#%Module'* ]] || fail "$file is no module file"
  grep -qxF "prepend-path PATH {${bin#"$stage"}}" "$file" || fail "it does not set PATH"
  ! grep -E '%[a-z_]+%' "$file" "$lib"/pkgconfig/* "$lib"/cmake/gpuio/* || fail "a blank is left"
  grep -qx "  version: $(ask --modversion)" "$checkout/packaging/conda/recipe.yaml" ||
    fail "the conda recipe has another version"
}

expect 0 make -s -C "$build" install-exec install-data DESTDIR="$stage"
cp "$checkout"/examples/{reproducer.c,device_memory.h} "$checkout"/test/packaging/install/consumer/* .
mpi_libraries=$(configured mpi_link_flags)
check_pkg_config
check_cmake
check_link_order
check_tools
check_ior
! grep -laF "$(configured bindir)" "$bin"/* || fail "a tool holds its own folder, which conda would rewrite"
check_python
check_manual
check_module_file

expect 0 make -s -C "$build" uninstall DESTDIR="$stage"
expect 0 find "$stage" ! -type d
expect_output ''
