EXTRA_DIST += test/planning/tests.cmake

noinst_LTLIBRARIES += test/planning/libparties.la
test_planning_libparties_la_SOURCES = \
  test/planning/decomposition.hpp test/planning/parties.cpp test/planning/parties.hpp

# Run it by hand for the table of costs against ranks.
noinst_PROGRAMS += test/planning/scaling
test_planning_scaling_SOURCES = \
  test/planning/heap.cpp test/planning/heap.hpp test/planning/scaling.cpp
test_planning_scaling_LDFLAGS = $(TEST_LDFLAGS)
test_planning_scaling_LDADD = test/planning/libparties.la src/libinternal.la $(MPI_LIBS)

if HAVE_GTEST
noinst_PROGRAMS += test/planning/planning_test
test_planning_planning_test_SOURCES = test/planning/planning_test.cpp
test_planning_planning_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_planning_planning_test_LDFLAGS = $(TEST_LDFLAGS)
test_planning_planning_test_LDADD = \
  test/planning/libparties.la src/libinternal.la $(GTEST_LIBS) $(MPI_LIBS)
endif
