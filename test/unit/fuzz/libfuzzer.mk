# Read after the Makefile of a build that was configured with clang, in its folder.
fuzz_flags = -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
fuzzed_sources = $(filter src/layout/%.cpp src/support/%.cpp src/compress/cod%.cpp \
  src/compress/deflate.cpp,$(src_libinternal_la_SOURCES))

libfuzzer/%.o: $(top_srcdir)/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(DEFAULT_INCLUDES) $(src_libinternal_la_CPPFLAGS) $(AM_CXXFLAGS) $(fuzz_flags) \
	  $(if $(filter src/%,$*),-fsanitize=fuzzer-no-link) -MMD -MP -c $< -o $@
-include $(shell find . -path './libfuzzer/*.d')

libfuzzer/libfuzzed.a: $(fuzzed_sources:%.cpp=libfuzzer/%.o)
	rm -f $@
	$(AR) rcs $@ $^

libfuzzer/datatype: libfuzzer/test/mpi/model/constructors.o libfuzzer/test/mpi/model/type.o
$(addprefix libfuzzer/,chunk datatype layout settings): libfuzzer/%: \
  libfuzzer/test/unit/fuzz/%.o libfuzzer/libfuzzed.a
	$(CXX) $(fuzz_flags) -fsanitize=fuzzer -o $@ $(filter %.o,$^) libfuzzer/libfuzzed.a \
	  $(src_libinternal_la_LIBADD)
