EXTRA_DIST += test/mpi/parallel/runs.cmake
test_mpi_suite_SOURCES += \
  test/mpi/clients/caches_test.cpp \
  test/mpi/parallel/commuting_test.cpp \
  test/mpi/parallel/floor_test.cpp \
  test/mpi/parallel/depth_test.cpp \
  test/mpi/parallel/domains_test.cpp \
  test/mpi/parallel/lustre_test.cpp \
  test/mpi/parallel/model_test.cpp \
  test/mpi/parallel/nonblocking_test.cpp \
  test/mpi/parallel/resources_test.cpp \
  test/mpi/parallel/safety_test.cpp \
  test/mpi/parallel/write_behind_test.cpp
