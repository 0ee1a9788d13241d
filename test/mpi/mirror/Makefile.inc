# mirror.h says what libmirror.so is for.
EXTRA_DIST += test/mpi/mirror/tests.cmake test/mpi/mirror/mirror.sh

noinst_LTLIBRARIES += test/mpi/mirror/libmirror.la
test_mpi_mirror_libmirror_la_SOURCES = \
  test/mpi/mirror/datatypes.cpp \
  test/mpi/mirror/datatypes.h \
  test/mpi/mirror/file_calls.cpp \
  test/mpi/mirror/interpose.h \
  test/mpi/mirror/mirror.cpp \
  test/mpi/mirror/mirror.h \
  test/mpi/mirror/pending.h \
  test/mpi/mirror/request_calls.cpp
test_mpi_mirror_libmirror_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_mirror_libmirror_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_mpi_mirror_libmirror_la_LIBADD = test/mpi/libapplication.la $(MPI_LIBS)

noinst_PROGRAMS += test/mpi/mirror/host_program
test_mpi_mirror_host_program_SOURCES = test/mpi/mirror/host_program.cpp
test_mpi_mirror_host_program_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_mirror_host_program_LDFLAGS = $(TEST_LDFLAGS)
test_mpi_mirror_host_program_LDADD = test/mpi/libapplication.la $(MPI_LIBS)
