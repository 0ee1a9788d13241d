EXTRA_DIST += test/mpi/parallel/runs.cmake
test_mpi_suite_SOURCES += \
  test/mpi/parallel/model_test.cpp
