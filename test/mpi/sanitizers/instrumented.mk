# Read after a finished build's Makefile, in its folder. Compiles the libraries again with FLAGS
# into OUT, and links that build's unit tests and fuzzers with them. No test is compiled again.
# With ONLY, the name of a wrapper, the other libraries are that build's own.
instrumented_flags = $(LIBRARY_CXXFLAGS) -fPIC -Og -g1 -fno-omit-frame-pointer -Wno-error $(FLAGS)
instrumented_link = $(CXX) -pthread $(FLAGS) $(LDFLAGS) -o $@
objects_of = $(patsubst %.cpp,$(OUT)/%.o,$(filter %.cpp,$(1)))
internal_objects = $(call objects_of,$(src_libinternal_la_SOURCES))
libraries = $(OUT)/src/.libs

.PHONY: instrumented-core instrumented-wrappers instrumented-programs
instrumented-core: $(libraries)/libgpuio.so $(OUT)/libplanted_bugs.so $(OUT)/libfirst.so
wrappers = $(foreach name,hdf5 pnetcdf netcdf,$(if $(src_libgpuio_$(name)_la_SOURCES),$(name)))
others = $(filter-out %-$(ONLY).so,$(notdir $(wildcard src/.libs/libgpuio*.so)))
instrumented-wrappers: $(addprefix $(libraries)/, \
  $(if $(ONLY),libgpuio-$(ONLY).so $(others),$(wrappers:%=libgpuio-%.so)))
instrumented-programs:

$(OUT)/precompiled.hpp.gch: $(top_srcdir)/test/mpi/sanitizers/precompiled.hpp $(OUT)/flags
	cp $< $(OUT)
	$(CXX) $(instrumented_flags) -x c++-header -c $< -o $@

$(OUT)/%.o: $(top_srcdir)/%.cpp $(OUT)/precompiled.hpp.gch
	@mkdir -p $(@D)
	$(CXX) -include $(OUT)/precompiled.hpp $(DEFAULT_INCLUDES) $(src_libinternal_la_CPPFLAGS) \
	  $(HDF5_CPPFLAGS) $(PNETCDF_CPPFLAGS) $(NETCDF_CPPFLAGS) $(CPPFLAGS) \
	  $(instrumented_flags) -MMD -MP -fpch-deps -c $< -o $@
-include $(shell find $(OUT) -name '*.d')

ifdef ONLY
$(others:%=$(libraries)/%): $(libraries)/%: src/.libs/%
	@mkdir -p $(@D)
	cp $< $@
else
$(libraries)/libgpuio-core.so: $(internal_objects) \
  $(call objects_of,$(src_libgpuio_core_la_SOURCES) $(src_libwrapper_la_SOURCES))
	@mkdir -p $(@D)
	$(instrumented_link) -shared -Wl,-soname,$(@F) $^ $(src_libinternal_la_LIBADD)
endif

# frontend_rule LIBRARY SOURCES FOLDER
define frontend_rule
$(libraries)/$(1): $(call objects_of,$(2)) $(libraries)/libgpuio-core.so
	$$(instrumented_link) -shared -Wl,--version-script=$(top_srcdir)/src/frontend/$(3)/exports.map \
	  $$(BESIDE_CORE) $$^ $(MPI_LIBS) -ldl
endef
$(if $(ONLY),,$(eval $(call frontend_rule,libgpuio.so,$(src_libgpuio_la_SOURCES),pmpi)))
$(foreach name,$(or $(ONLY),$(wrappers)),$(eval $(call frontend_rule,libgpuio-$(name).so, \
  $(src_libgpuio_$(name)_la_SOURCES) $(src_libwrapper_la_SOURCES),$(name))))

$(OUT)/libplanted_bugs.so: $(OUT)/test/mpi/sanitizers/planted_bugs.o
	$(instrumented_link) -shared $^

# Starts a preloaded runtime before any other constructor runs. If the first malloc starts it
# instead, inside newlocale as with HDF5's libraries, it deadlocks on glibc's locale lock.
$(OUT)/libfirst.so: $(OUT)/flags
	echo 'int first;' | $(instrumented_link) -shared -fPIC -Wl,-z,initfirst -x c++ -

# program_rule PROGRAM: ours come first, so that the linker keeps their copy of an inline function.
define program_rule
instrumented-programs: $(OUT)/$(1)
$(OUT)/$(1): $(internal_objects) $($(subst /,_,$(1))_OBJECTS)
	@mkdir -p $$(@D)
	$$(instrumented_link) $$^ $(call archives_of,$($(subst /,_,$(1))_LDADD)) \
	  $(GTEST_LIBS) $(src_libinternal_la_LIBADD)
endef
archives_of = $(foreach la,$(filter test/%.la,$(1)),$(dir $(la)).libs/$(notdir $(la:.la=.a)))
$(foreach program,$(filter-out test/unit/kernel/% %/scaling,$(filter test/unit/%,$(noinst_PROGRAMS))), \
  $(eval $(call program_rule,$(program))))
