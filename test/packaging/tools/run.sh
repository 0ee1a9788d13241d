#!/usr/bin/env bash
# run.sh CASE: tests of gpuio-run.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/common.sh"
unset LD_PRELOAD

# doors_in FOLDER: those that were built, as LD_PRELOAD should list them.
doors_in() {
  local name
  for name in libgpuio-netcdf.so libgpuio-pnetcdf.so libgpuio-hdf5.so; do
    [[ ! -f $build/src/.libs/$name ]] || printf '%s:' "$1/$name"
  done
  echo "$1/libgpuio.so"
}
door=$(doors_in "$build/src/.libs")

case_usage() {
  expect 0 gpuio-run --help
  expect_in_output 'mpiexec -n 2 gpuio-run'
  expect 0 gpuio-run --version
  [[ $output =~ ^gpuio-run\ [0-9]+\.[0-9]+ ]] || fail "no version"
  expect 125 gpuio-run
  expect_in_output 'no program'
  expect 125 gpuio-run --
  expect 125 gpuio-run -n 2 true
  expect_in_output "unknown option '-n'"
}

case_exec() {
  expect 0 gpuio-run --write-behind '2 GiB' printenv GPUIO_WRITE_BEHIND
  expect_output '2 GiB'
  expect 125 gpuio-run --write-behind ./app true
  expect_in_output "--write-behind takes a size such as 512M or 2G, not './app'"

  expect 0 gpuio-run printf '[%s]' 'a b' '' --help
  expect_output '[a b][][--help]'
  expect 42 gpuio-run -- sh -c 'exit 42'

  expect 127 gpuio-run ./absent
  expect_in_output "cannot run './absent'"
  touch not-executable
  expect 126 gpuio-run ./not-executable
  install /dev/null only-in-this-folder
  expect 127 gpuio-run only-in-this-folder
  expect_in_output 'did you mean ./only-in-this-folder?'
}

case_preload() {
  expect 0 gpuio-run grep -c libgpuio.so /proc/self/maps
  expect 0 gpuio-run printenv LD_PRELOAD
  expect_output "$door"
  expect 0 env LD_PRELOAD=libm.so.6 gpuio-run printenv LD_PRELOAD
  expect_output "$door:libm.so.6"
  expect 0 gpuio-run gpuio-run printenv LD_PRELOAD
  expect_output "$door"
  expect 0 env LD_PRELOAD="libm.so.6 $door" gpuio-run printenv LD_PRELOAD
  expect_output "libm.so.6 $door"
}

# program_with SONAME: makes bin/direct, which links a library of that name, and bin/indirect, which
# reaches it through another. Each leaves the file `ran`.
program_with() {
  rm -rf bin lib ran && mkdir bin lib
  # shellcheck disable=SC2016 # The loader expands it.
  local link=(cc '-Wl,--no-as-needed,-rpath,$ORIGIN/../lib')
  "${link[@]}" -shared -o "lib/$1" -Wl,-soname,"$1" empty.o
  "${link[@]}" -shared -o lib/libsolver.so -Wl,-soname,libsolver.so empty.o "lib/$1"
  "${link[@]}" -o bin/direct main.o "lib/$1"
  "${link[@]}" -o bin/indirect main.o lib/libsolver.so -Wl,-rpath-link,lib
}

case_other_mpi() {
  command -v cc >/dev/null || skip "no C compiler"
  cc -c -o empty.o -x c /dev/null
  cc -c -o main.o -x c - <<<$'#include <stdio.h>\nint main(void) { return !fopen("ran", "w"); }'
  local own other=libmpi.so.40 abi='Open MPI 40' program
  own=$(ldd "$build/src/.libs/libgpuio.so" | awk '$1 ~ /^libmpi(ch)?\.so/ { print $1; exit }')
  [[ $own != "$other" ]] || other=libmpich.so.12 abi='MPICH 12'

  program_with $other
  ln -s bin/indirect link
  for program in bin/direct bin/indirect ./link direct; do
    PATH=$PATH:bin expect 125 gpuio-run $program
    expect_in_output "$other (ABI: $abi), but this gpuio was built for"
  done
  expect 125 gpuio-run gpuio-run bin/indirect
  [[ ! -e ran ]] || fail "the check ran the program"
  expect 0 gpuio-run --no-mpi-check -- bin/direct
  [[ -e ran ]] || fail "--no-mpi-check did not run the program"

  printf '#!/bin/sh\nexit 7\n' >script && chmod +x script
  expect 7 gpuio-run ./script
  head -c 100 bin/direct >truncated && chmod +x truncated
  expect failure gpuio-run ./truncated
  [[ $output != *ABI* ]] || fail "it found an MPI in a broken file"
  if cc -static -o static main.o; then expect 0 gpuio-run ./static; fi

  [[ $own == *.so.12 ]] || return 0
  program_with libmpi_cray.so.12
  expect 0 gpuio-run bin/direct
  expect 0 env LD_DEBUG=files gpuio-run bin/indirect
  [[ $(grep -m 1 -oE 'file=[^ ]*libmpi[a-z_]*\.so' <<<"$output") == *cray* ]] ||
    fail "gpuio's MPI came before the program's"
}

# A stand-in for Python answers with a map of its memory, or else shows its preloads.
case_python() {
  local own other=libmpi.so.40.30.5 program
  own=$(ldd "$build/src/.libs/libgpuio.so" | awk '$1 ~ /^libmpi(ch|_abi)?\.so/ { print $3; exit }')
  [[ $own != *.so.40 ]] || other=libmpi.so.12.4.0
  mkdir conda && cp "$own" conda/
  # shellcheck disable=SC2016 # The stand-in expands them.
  echo '#!/bin/sh
    if [ "$1" = -c ]; then echo "7f00-7f01 r--p 0 fe:00 1   $MAPPED"; else echo "$LD_PRELOAD"; fi' \
    >conda/python3.12
  printf '#!/usr/bin/env -S python3.12 -u\n' >script
  chmod +x conda/python3.12 script
  PATH=$scratch/conda:$PATH
  for program in "$scratch/conda/python3.12" ./script; do
    MAPPED=$own expect 0 gpuio-run "$program"
    expect_output "$door"
    MAPPED=$scratch/conda/${own##*/} expect 0 gpuio-run "$program"
    expect_output "$door:$scratch/conda/${own##*/}"
    MAPPED=/opt/$other expect 125 gpuio-run "$program"
    expect_in_output "uses /opt/$other"
  done
}

# A C program's library brings its own copy of one of GCC's runtime libraries, newer or older.
case_runtime() {
  command -v cc >/dev/null || skip "no C compiler"
  local pair name version system
  cc -c -o main.o -x c - <<<'#include <stdio.h>
    #include <stdlib.h>
    int solve(void);
    int main(void) { return puts(getenv("LD_PRELOAD")) < 0 ? 1 : solve(); }'
  for pair in libstdc++.so.6:GLIBCXX_3.4.99 libgcc_s.so.1:GCC_99.0.0; do
    name=${pair%:*} version=${pair#*:}
    system=$(ldd "$build/src/.libs/libgpuio.so" | awk -v name="$name" '$1 == name { print $3 }')
    [[ -f $system ]] || skip "gpuio does not link $name"
    system=$(realpath "$system")
    rm -rf new old && mkdir new old

    # It has the system's versions and one more, and takes the symbols from a renamed copy.
    N=$name perl -0777 -pe 's/\0\Q$ENV{N}\E\0/"\0X" . substr($ENV{N}, 1) . "\0"/ge' "$system" >"new/X${name:1}"
    objdump --private-headers "$system" | awk '/^[0-9]+ 0x00 / { print $4, "{};" }' >versions
    echo "$version { global: newer; };" >>versions
    cc -shared -o "new/$name" "-Wl,-soname,$name,--version-script=versions,-rpath,$scratch/new" \
      -Wl,--no-as-needed "new/X${name:1}" -x c - <<<'int newer(void) { return 7; }'
    cc -shared -fPIC -o libsolver.so -Wl,-rpath,"$scratch/new",--no-as-needed "new/$name" \
      -x c - <<<'int newer(void); int solve(void) { return newer(); }'
    cc -o app main.o "$scratch/libsolver.so" -Wl,--allow-shlib-undefined
    expect failure gpuio-run --no-mpi-check ./app
    expect_in_output "$version' not found"
    expect 7 gpuio-run ./app
    expect_output "$door:$scratch/new/$name"

    cc -shared -nostdlib -o "old/$name" -Wl,-soname,"$name" -x c /dev/null
    cc -o app main.o -Wl,--no-as-needed,-rpath,"$scratch/old" "old/$name" \
      -x c - <<<'int solve(void) { return 7; }'
    expect 7 gpuio-run ./app
    expect_output "$door:$system"
  done
}

case_darshan() {
  command -v cc >/dev/null || skip "no C compiler"
  cc -shared -o libdarshan.so -x c /dev/null
  expect 0 env LD_PRELOAD="libm.so.6:$scratch/libdarshan.so" gpuio-run printenv LD_PRELOAD
  expect_output "$scratch/libdarshan.so:$door:libm.so.6"
  cc -o linked -Wl,--no-as-needed "$scratch/libdarshan.so" -x c - <<<'#include <stdio.h>
    #include <stdlib.h>
    int main(void) { return puts(getenv("LD_PRELOAD")) < 0; }'
  expect 0 gpuio-run ./linked
  expect_output "$scratch/libdarshan.so:$door"
}

case_installed() {
  [[ -f $build/Makefile ]] || skip "no Makefile to install with"
  expect 0 make -s -C "$build" install-exec DESTDIR="$scratch/staged"
  mv staged moved
  local run library
  run=$(find "$scratch/moved" -name gpuio-run -type f)
  library=$(find "$scratch/moved" -name libgpuio.so)

  ln -s "$run" link
  expect 0 ./link printenv LD_PRELOAD
  expect_output "$(doors_in "${library%/*}")"

  mv moved 'with space'
  expect 125 "${run/"$scratch/moved"/"$scratch/with space"}" true
  expect_in_output 'no way to quote a space'
  mv 'with space' moved

  rm "$library"
  expect 125 "$run" true
  expect_in_output "cannot find $library"
}

"case_$1"
