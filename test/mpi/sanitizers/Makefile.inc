# scripts/sanitize builds these.
EXTRA_DIST += test/mpi/sanitizers/instrumented.mk test/mpi/sanitizers/planted_bugs.cpp \
  test/mpi/sanitizers/precompiled.hpp test/mpi/sanitizers/romio_leaks.supp test/mpi/sanitizers/mpich5.supp
