# The fuzzers with a seeded main. scripts/fuzz builds them with libFuzzer.
EXTRA_DIST += test/unit/fuzz/libfuzzer.mk test/unit/fuzz/tests.cmake

noinst_LTLIBRARIES += test/unit/fuzz/libseeded.la
test_unit_fuzz_libseeded_la_SOURCES = test/unit/fuzz/input.hpp test/unit/fuzz/seeded_main.cpp
test_unit_fuzz_libseeded_la_CXXFLAGS = $(TEST_CXXFLAGS)
FUZZER_LIBS = test/unit/fuzz/libseeded.la src/libinternal.la $(MPI_LIBS)

if HAVE_DEFLATE
noinst_PROGRAMS += test/unit/fuzz/chunk
test_unit_fuzz_chunk_SOURCES = test/unit/fuzz/chunk.cpp
test_unit_fuzz_chunk_CXXFLAGS = $(TEST_CXXFLAGS)
test_unit_fuzz_chunk_LDFLAGS = $(TEST_LDFLAGS)
test_unit_fuzz_chunk_LDADD = $(FUZZER_LIBS)
endif

noinst_PROGRAMS += test/unit/fuzz/datatype
test_unit_fuzz_datatype_SOURCES = test/unit/fuzz/datatype.cpp
test_unit_fuzz_datatype_CXXFLAGS = $(TEST_CXXFLAGS)
test_unit_fuzz_datatype_LDFLAGS = $(TEST_LDFLAGS)
test_unit_fuzz_datatype_LDADD = $(FUZZER_LIBS) test/mpi/libapplication.la

noinst_PROGRAMS += test/unit/fuzz/layout
test_unit_fuzz_layout_SOURCES = test/unit/fuzz/layout.cpp
test_unit_fuzz_layout_CXXFLAGS = $(TEST_CXXFLAGS)
test_unit_fuzz_layout_LDFLAGS = $(TEST_LDFLAGS)
test_unit_fuzz_layout_LDADD = $(FUZZER_LIBS)

noinst_PROGRAMS += test/unit/fuzz/settings
test_unit_fuzz_settings_SOURCES = test/unit/fuzz/settings.cpp
test_unit_fuzz_settings_CXXFLAGS = $(TEST_CXXFLAGS)
test_unit_fuzz_settings_LDFLAGS = $(TEST_LDFLAGS)
test_unit_fuzz_settings_LDADD = $(FUZZER_LIBS)
