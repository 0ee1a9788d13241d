# mirror.h says what libmirror.so is for.
EXTRA_DIST += test/mirror/tests.cmake test/mirror/mirror.sh

noinst_LTLIBRARIES += test/mirror/libmirror.la
test_mirror_libmirror_la_SOURCES = \
  test/mirror/datatypes.cpp \
  test/mirror/datatypes.h \
  test/mirror/file_calls.cpp \
  test/mirror/interpose.h \
  test/mirror/mirror.cpp \
  test/mirror/mirror.h \
  test/mirror/pending.h \
  test/mirror/request_calls.cpp
test_mirror_libmirror_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_mirror_libmirror_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_mirror_libmirror_la_LIBADD = test/mpi/libapplication.la $(MPI_LIBS)

noinst_PROGRAMS += test/mirror/host_program
test_mirror_host_program_SOURCES = test/mirror/host_program.cpp
test_mirror_host_program_CXXFLAGS = $(TEST_CXXFLAGS)
test_mirror_host_program_LDFLAGS = $(TEST_LDFLAGS)
test_mirror_host_program_LDADD = test/mpi/libapplication.la $(MPI_LIBS)
