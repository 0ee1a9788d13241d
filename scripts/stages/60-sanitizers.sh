# shellcheck shell=bash
# A selection of the werror build's tests, with the libraries compiled again for each sanitizer.
for sanitizer in address thread; do
  add_check "sanitizers/$sanitizer" env BUILD_DIR="${builds:?}" "${root:?}/scripts/sanitize" \
    --short --from "$builds/werror" "$sanitizer"
done
