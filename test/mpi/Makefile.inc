# Ordinary MPI programs: none of them links gpuio. tests.cmake runs them.
EXTRA_DIST += test/mpi/tests.cmake test/mpi/strategies.cmake test/mpi/open_mpi.cmake \
  test/mpi/hip.cmake test/mpi/hosts_of_two test/mpi/programs/host_parity \
  test/mpi/programs/inherited_preload

# What does not need GoogleTest.
noinst_LTLIBRARIES += test/mpi/libapplication.la
test_mpi_libapplication_la_SOURCES = \
  test/mpi/gpu/gpu.cpp \
  test/mpi/gpu/gpu.h \
  test/mpi/gpu/hsa.h \
  test/mpi/gpu/library.h \
  test/mpi/gpu/loads.h \
  test/mpi/gpu/mappings.h \
  test/mpi/harness/bytes.cpp \
  test/mpi/harness/bytes.h \
  test/mpi/harness/calls.cpp \
  test/mpi/harness/calls.h \
  test/mpi/harness/exit_status.h \
  test/mpi/harness/file.cpp \
  test/mpi/harness/file.h \
  test/mpi/harness/world.h \
  test/mpi/model/constructors.cpp \
  test/mpi/model/type.cpp \
  test/mpi/model/type.h \
  test/mpi/model/view.cpp \
  test/mpi/model/view.h
if HAVE_CUDA
test_mpi_libapplication_la_SOURCES += test/mpi/gpu/cuda.cpp test/mpi/gpu/cuda_api.h
endif
if HAVE_ZE
test_mpi_libapplication_la_SOURCES += test/mpi/gpu/level_zero.cpp
endif
if HAVE_HIP
test_mpi_libapplication_la_SOURCES += test/mpi/gpu/hip.cpp test/mpi/gpu/hip_api.h \
  test/mpi/gpu/hsa.cpp
endif
test_mpi_libapplication_la_CPPFLAGS = \
  $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) $(ZE_CPPFLAGS) $(HIP_CPPFLAGS)
test_mpi_libapplication_la_CXXFLAGS = $(TEST_CXXFLAGS)

noinst_PROGRAMS += test/mpi/host_transcript
test_mpi_host_transcript_SOURCES = test/mpi/programs/host_transcript.cpp
test_mpi_host_transcript_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_host_transcript_LDFLAGS = $(TEST_LDFLAGS)
test_mpi_host_transcript_LDADD = test/mpi/libapplication.la $(MPI_LIBS)

noinst_PROGRAMS += test/mpi/late_loader
test_mpi_late_loader_SOURCES = test/mpi/programs/late_loader.cpp
test_mpi_late_loader_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_late_loader_LDFLAGS = $(TEST_LDFLAGS)

noinst_LTLIBRARIES += test/mpi/late_module.la
test_mpi_late_module_la_SOURCES = test/mpi/programs/late_module.cpp
test_mpi_late_module_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_late_module_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_mpi_late_module_la_LIBADD = test/mpi/libapplication.la $(MPI_LIBS)

if HAVE_GTEST
noinst_PROGRAMS += test/mpi/suite
test_mpi_suite_SOURCES = \
  test/mpi/harness/check.cpp \
  test/mpi/harness/checkpoint.cpp \
  test/mpi/harness/checkpoint.h \
  test/mpi/harness/expect.h \
  test/mpi/harness/failing_call.cpp \
  test/mpi/harness/failing_call.h \
  test/mpi/harness/file_spy.h \
  test/mpi/harness/history.cpp \
  test/mpi/harness/history.h \
  test/mpi/harness/main.cpp \
  test/mpi/harness/pattern.cpp \
  test/mpi/harness/pattern.h \
  test/mpi/harness/random_history.cpp \
  test/mpi/harness/random_history.h \
  test/mpi/harness/random_scenario.cpp \
  test/mpi/harness/random_scenario.h \
  test/mpi/harness/resident.h \
  test/mpi/harness/scenario.cpp \
  test/mpi/harness/scenario.h \
  test/mpi/harness/software_driver.cpp \
  test/mpi/harness/software_driver.h \
  test/mpi/harness/striped_mount.cpp \
  test/mpi/harness/striped_mount.h \
  test/mpi/harness/summary.cpp \
  test/mpi/harness/summary.h \
  test/mpi/model/dice.h \
  test/mpi/model/random_type.cpp \
  test/mpi/model/random_type.h \
  test/mpi/model/random_views.cpp \
  test/mpi/model/random_views.h \
  test/mpi/tests/aggregators_test.cpp \
  test/mpi/tests/bad_input_test.cpp \
  test/mpi/tests/calls_test.cpp \
  test/mpi/tests/collective_files_test.cpp \
  test/mpi/tests/collective_holes_test.cpp \
  test/mpi/tests/collectives_test.cpp \
  test/mpi/tests/copy_counts_test.cpp \
  test/mpi/tests/datatypes_test.cpp \
  test/mpi/tests/external32_test.cpp \
  test/mpi/tests/faults_test.cpp \
  test/mpi/tests/file_modes_test.cpp \
  test/mpi/tests/gpu_aware_test.cpp \
  test/mpi/tests/growth_test.cpp \
  test/mpi/tests/large_test.cpp \
  test/mpi/tests/memory_kinds_test.cpp \
  test/mpi/tests/ordering_test.cpp \
  test/mpi/tests/other_tool_test.cpp \
  test/mpi/tests/pinned_memory_test.cpp \
  test/mpi/tests/random_test.cpp \
  test/mpi/tests/requests_test.cpp \
  test/mpi/tests/shared_memory_test.cpp \
  test/mpi/tests/startup_test.cpp \
  test/mpi/tests/threads_test.cpp
if HAVE_CUDA
test_mpi_suite_SOURCES += test/mpi/tests/cuda_contexts_test.cpp
endif
if HAVE_HIP
test_mpi_suite_SOURCES += test/mpi/tests/hip_test.cpp
endif
include test/mpi/background/Makefile.inc
include test/mpi/direct/Makefile.inc
include test/mpi/explain/Makefile.inc
include test/mpi/kernel/Makefile.inc
include test/mpi/parallel/Makefile.inc
include test/mpi/sweep/Makefile.inc
test_mpi_suite_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) $(HIP_CPPFLAGS) $(GTEST_CFLAGS)
test_mpi_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_suite_LDFLAGS = $(TEST_LDFLAGS)
test_mpi_suite_LDADD = test/mpi/libapplication.la $(GTEST_LIBS) $(MPI_LIBS)
endif

# What the suite needs, for a build against a second MPI.
.PHONY: mpi-suite
mpi-suite: demo-programs test/mpi/suite $(test_preloads)
