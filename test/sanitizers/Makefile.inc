# scripts/sanitize builds these.
EXTRA_DIST += test/sanitizers/instrumented.mk test/sanitizers/planted_bugs.cpp \
  test/sanitizers/precompiled.hpp test/sanitizers/romio_leaks.supp test/sanitizers/mpich5.supp
