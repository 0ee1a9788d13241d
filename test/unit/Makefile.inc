if HAVE_GTEST
noinst_PROGRAMS += test/unit/unit_test
test_unit_unit_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_unit_unit_test_LDFLAGS = $(TEST_LDFLAGS)
test_unit_unit_test_LDADD = src/libinternal.la $(GTEST_LIBS) $(MPI_LIBS)
test_unit_unit_test_SOURCES = \
  test/unit/convert_test.cpp \
  test/unit/datatype_test.cpp \
  test/unit/gpu_aware_test.cpp \
  test/unit/layout_test.cpp \
  test/unit/drain_delay_test.cpp \
  test/unit/main.cpp \
  test/unit/random_layout.hpp \
  test/unit/route_test.cpp \
  test/unit/settings_test.cpp \
  test/unit/staging_test.cpp
endif
EXTRA_DIST += test/unit/tests.cmake
