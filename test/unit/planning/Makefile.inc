EXTRA_DIST += test/unit/planning/tests.cmake

noinst_LTLIBRARIES += test/unit/planning/libparties.la
test_unit_planning_libparties_la_SOURCES = \
  test/unit/planning/decomposition.hpp test/unit/planning/parties.cpp test/unit/planning/parties.hpp

# Run it by hand for the table of costs against ranks.
noinst_PROGRAMS += test/unit/planning/scaling
test_unit_planning_scaling_SOURCES = \
  test/unit/planning/heap.cpp test/unit/planning/heap.hpp test/unit/planning/scaling.cpp
test_unit_planning_scaling_LDFLAGS = $(TEST_LDFLAGS)
test_unit_planning_scaling_LDADD = test/unit/planning/libparties.la src/libinternal.la $(MPI_LIBS)

if HAVE_GTEST
noinst_PROGRAMS += test/unit/planning/planning_test
test_unit_planning_planning_test_SOURCES = test/unit/planning/planning_test.cpp
test_unit_planning_planning_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_unit_planning_planning_test_LDFLAGS = $(TEST_LDFLAGS)
test_unit_planning_planning_test_LDADD = \
  test/unit/planning/libparties.la src/libinternal.la $(GTEST_LIBS) $(MPI_LIBS)
endif
