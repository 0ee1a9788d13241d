EXTRA_DIST += test/mpi/sweep/runs.cmake
test_mpi_suite_SOURCES += \
  test/mpi/sweep/holdings.h \
  test/mpi/sweep/injector.h \
  test/mpi/sweep/lifetime_test.cpp \
  test/mpi/sweep/limits_test.cpp \
  test/mpi/sweep/sweep_test.cpp \
  test/mpi/sweep/transfer.cpp \
  test/mpi/sweep/transfer.h
if HAVE_CUDA
test_mpi_suite_SOURCES += test/mpi/sweep/reset_test.cpp
endif
