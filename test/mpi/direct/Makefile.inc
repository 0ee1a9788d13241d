EXTRA_DIST += test/mpi/direct/runs.cmake
test_mpi_suite_SOURCES += \
  test/mpi/direct/cufile_test.cpp \
  test/mpi/direct/direct_test.cpp \
  test/mpi/direct/trial.cpp \
  test/mpi/direct/trial.h
if HAVE_CUDA
EXTRA_test_mpi_suite_DEPENDENCIES = test/fakes/cufile/libcufile.la
endif
