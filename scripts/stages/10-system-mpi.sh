# shellcheck shell=bash
# Every test, the slow ones too, on the MPI that is on PATH.
# Debugging information would take a quarter of the compile.
MAKEFLAGS=OPTIMIZE_CXXFLAGS=-O2 add_build werror --enable-werror
