# shellcheck shell=bash
require_packages clang-format clang-tidy shellcheck
for linter in format shell python; do
  add_check "lint/$linter" env BUILD_DIR="${builds:?}" "${root:?}/scripts/lint" "$linter"
done
start_check lint/tidy env BUILD_DIR="$builds" "$root/scripts/lint" tidy
