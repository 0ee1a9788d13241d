#!/usr/bin/env bash
# Tests gpuio-run --explain-crash on a software driver, whose device memory the CPU cannot read.
# shellcheck source=test/packaging/install/common.sh
source "$(dirname "$0")/../install/common.sh"
use_gpu_flags

source=$here/touch_device.c
read -ra flags <<<"$gpu_flags $gpu_libraries"
cc -shared -fPIC -DLIBRARY -o libstore.so "$source"
cc -o app "$source" -I"$checkout/examples" "$outside/libstore.so" -pthread "${flags[@]}"
# So that no handler is there but the program's.
export UCX_HANDLE_ERRORS=none
killed=$((128 + 11))

# explained STATUS PATTERN ARGUMENT...
explained() {
  expect "$1" gpuio-run --explain-crash ./app "${@:3}"
  local field line
  field=$(sed -n 's/^the field is at //p' <<<"$output")
  line=$(grep '^gpuio:' <<<"$output") || fail "nothing was explained"
  [[ $line =~ ^gpuio:\ $field\ is\ device\ memory,\ [a-zA-Z\ ]*\ in\ $2$ ]] || fail "it lacks: $2"
}

not_explained() {
  expect "$@"
  [[ $output != *gpuio:* ]] || fail "it explained another crash"
}

offset='\+0x[0-9a-f]+\)'
from_main=", called from main \(\./app$offset"
explained $killed "pack_field \($outside/libstore.so$offset$from_main" library
explained 42 "pack_field .*" library signal
explained 43 "pack_field .*" library sigaction
explained $killed "sum_section \(\./app$offset" threads
strip libstore.so
explained $killed "store_field \($outside/libstore.so$offset$from_main" library

not_explained $killed gpuio-run ./app library
not_explained $killed gpuio-run --explain-crash ./app host
not_explained 43 gpuio-run --explain-crash ./app host sigaction
not_explained $killed gpuio-run --explain-crash ./app sent
not_explained 0 gpuio-run --explain-crash ./app nothing
