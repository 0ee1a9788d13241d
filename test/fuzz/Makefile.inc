# The fuzzers with a seeded main. scripts/fuzz builds them with libFuzzer.
EXTRA_DIST += test/fuzz/libfuzzer.mk test/fuzz/tests.cmake

noinst_LTLIBRARIES += test/fuzz/libseeded.la
test_fuzz_libseeded_la_SOURCES = test/fuzz/input.hpp test/fuzz/seeded_main.cpp
test_fuzz_libseeded_la_CXXFLAGS = $(TEST_CXXFLAGS)
FUZZER_LIBS = test/fuzz/libseeded.la src/libinternal.la $(MPI_LIBS)

if HAVE_DEFLATE
noinst_PROGRAMS += test/fuzz/chunk
test_fuzz_chunk_SOURCES = test/fuzz/chunk.cpp
test_fuzz_chunk_CXXFLAGS = $(TEST_CXXFLAGS)
test_fuzz_chunk_LDFLAGS = $(TEST_LDFLAGS)
test_fuzz_chunk_LDADD = $(FUZZER_LIBS)
endif

noinst_PROGRAMS += test/fuzz/datatype
test_fuzz_datatype_SOURCES = test/fuzz/datatype.cpp
test_fuzz_datatype_CXXFLAGS = $(TEST_CXXFLAGS)
test_fuzz_datatype_LDFLAGS = $(TEST_LDFLAGS)
test_fuzz_datatype_LDADD = $(FUZZER_LIBS) test/mpi/libapplication.la

noinst_PROGRAMS += test/fuzz/layout
test_fuzz_layout_SOURCES = test/fuzz/layout.cpp
test_fuzz_layout_CXXFLAGS = $(TEST_CXXFLAGS)
test_fuzz_layout_LDFLAGS = $(TEST_LDFLAGS)
test_fuzz_layout_LDADD = $(FUZZER_LIBS)

noinst_PROGRAMS += test/fuzz/settings
test_fuzz_settings_SOURCES = test/fuzz/settings.cpp
test_fuzz_settings_CXXFLAGS = $(TEST_CXXFLAGS)
test_fuzz_settings_LDFLAGS = $(TEST_LDFLAGS)
test_fuzz_settings_LDADD = $(FUZZER_LIBS)
