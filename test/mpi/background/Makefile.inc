EXTRA_DIST += test/mpi/background/runs.cmake
test_mpi_suite_SOURCES += \
  test/mpi/background/background_test.cpp \
  test/mpi/background/held.h \
  test/mpi/background/stream_order_test.cpp

noinst_PROGRAMS += test/mpi/background/abandon
test_mpi_background_abandon_SOURCES = test/mpi/background/abandon.cpp
test_mpi_background_abandon_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_background_abandon_LDFLAGS = $(TEST_LDFLAGS)
test_mpi_background_abandon_LDADD = test/mpi/libapplication.la $(MPI_LIBS)
