#!/usr/bin/env bash
# Usage, in a build folder: core_imports.sh
# The driver calls the core with ROMIO's lock held, where a PMPI_File_* call would deadlock. An
# MPI_* call would show the core's own work to profilers.
# shellcheck source=test/packaging/tools/common.sh
source "$(dirname "$0")/../../packaging/tools/common.sh"

nm --dynamic --undefined-only --portability "$build/src/.libs/libgpuio-core.so" | cut -d ' ' -f 1 >imports
grep -q '^PMPI_' imports || fail "found no import from the MPI at all"
# Names in capitals are constants, which some MPIs export as variables.
if grep -E '^(MPIX?_[A-Z][a-z]|PMPIX?_File_)' imports; then fail "the core imports these"; fi
echo "$(grep -c '^PMPI_' imports) PMPI functions, and none on files"
