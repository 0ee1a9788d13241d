# What other build systems, and a site's users, need to find an installation.
pkgconfigdir = $(libdir)/pkgconfig
cmakedir = $(libdir)/cmake/gpuio
modulefiledir = $(datadir)/modulefiles/gpuio

pkgconfig_DATA = packaging/gpuio.pc
cmake_DATA = packaging/gpuio-config.cmake packaging/gpuio-config-version.cmake
modulefile_DATA = packaging/$(VERSION)
dist_doc_DATA = CHANGELOG.md LICENSE
iordir = $(pkgdatadir)/ior-configs
dist_ior_DATA = ior-configs/collective.ior ior-configs/easy.ior ior-configs/file-view.ior \
  ior-configs/hard.ior ior-configs/hdf5-collective.ior ior-configs/hdf5-independent.ior \
  ior-configs/one-transfer.ior ior-configs/random-4k.ior
dist_man_MANS = man/gpuio.7 man/gpuio-bench.1 man/gpuio-info.1 man/gpuio-run.1 \
  man/gpuio_add_ze_context.3 man/gpuio_file_order_after.3 man/gpuio_order_after.3 \
  man/gpuio_flush.3 man/gpuio_remove_ze_context.3
CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA) $(modulefile_DATA)

# A program is linked with stubs that have the wrappers' sonames and no symbols. It then loads the
# wrappers, but its calls of a static HDF5, PnetCDF or netCDF still go to that library.
wrappers_built = $(filter src/libgpuio-%cdf.la src/libgpuio-hdf5.la,$(lib_LTLIBRARIES))
wrapper_stubs = $(wrappers_built:src/libgpuio-%.la=gpuio-%-stub)
stubdir = $(libdir)
stub_DATA = $(wrapper_stubs:%=packaging/lib%.so)
CLEANFILES += $(stub_DATA)
$(stub_DATA): packaging/lib%-stub.so:
	$(AM_V_GEN)$(MKDIR_P) packaging && $(CC) -shared -nostdlib -Wl,-soname,lib$*.so.0 -x c /dev/null -o $@

# MPI_LIBS is for libtool, whose -R a compiler does not know.
rpath_flag = -Wl,-rpath,
mpi_link_flags = $(patsubst -R%,$(rpath_flag)%,$(MPI_LIBS))
mpi_compile_flags = $(subst -isystem ,-I,$(strip $(MPI_CPPFLAGS)))

fill_in = $(MKDIR_P) packaging && sed \
  -e 's|%version%|$(VERSION)|g' \
  -e 's|%prefix%|$(prefix)|g' \
  -e 's|%bindir%|$(bindir)|g' \
  -e 's|%libdir%|$(libdir)|g' \
  -e 's|%includedir%|$(includedir)|g' \
  -e 's|%mandir%|$(mandir)|g' \
  -e 's|%pythondir%|$(pythondir)|g' \
  -e 's|%pc_libdir%|$(patsubst $(prefix)/%,$${prefix}/%,$(libdir))|g' \
  -e 's|%pc_includedir%|$(patsubst $(prefix)/%,$${prefix}/%,$(includedir))|g' \
  -e 's|%wrapper_stubs%|$(wrapper_stubs)|g' \
  -e 's|%wrapper_flags%|$(subst $() ,,$(wrapper_stubs:%=-l%,))|g' \
  -e 's|%cmakedir%|$(cmakedir)|g' \
  -e 's|%mpi_compile_flags%|$(mpi_compile_flags)|g' \
  -e 's|%mpi_link_flags%|$(mpi_link_flags)|g' \
  -e 's|%mpicxx%|$(MPICXX)|g'

$(pkgconfig_DATA) $(cmake_DATA): packaging/%: packaging/%.in Makefile
	$(AM_V_GEN)$(fill_in) $< >$@
$(modulefile_DATA): packaging/modulefile.in Makefile
	$(AM_V_GEN)$(fill_in) $< >$@

dist-hook:
	$(top_srcdir)/packaging/add-sources $(top_srcdir) $(distdir)

# The same compilers and libraries as this build, and the tests that show a missing file.
AM_DISTCHECK_CONFIGURE_FLAGS = $(DEPENDENCY_OPTIONS) CC='$(CC)' CXX='$(CXX)' MPICXX='$(MPICXX)' \
  CUDA_HOME='$(CUDA_HOME)' CTESTFLAGS='-L "install|unit|tools|examples" -LE gpu'
