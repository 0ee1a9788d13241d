# shellcheck shell=bash
# Every test, the slow ones too, on the MPI that is on PATH.
add_build werror --enable-werror
