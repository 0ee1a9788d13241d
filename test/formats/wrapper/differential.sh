#!/usr/bin/env bash
# differential.sh RANKS PROGRAM FILTER WRAPPER...: runs a test of differential.h without gpuio, and
# then with it and with poisoned windows.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

export TEST_RECORD=$scratch
options=(--ranks "$1" --timeout "${TEST_TIMEOUT:-55}" --preload test/fakes/preload/.libs/libyield.so)
command=("$2" "--gtest_filter=$3")
echo "On host memory, without gpuio:"
launch "${options[@]}" "${command[@]}"
for library in test/formats/wrapper/.libs/libpoison.so src/.libs/libgpuio.so "${@:4}"; do
  options+=(--preload "$library")
done
echo "On device memory:"
launch "${options[@]}" "${command[@]}"
