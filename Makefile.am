# One non-recursive build. Each folder adds its targets to these lists in its own Makefile.inc.
ACLOCAL_AMFLAGS = -I m4

# config.h is forced in, so that no #ifdef can silently miss a vendor.
AM_CPPFLAGS = -include $(top_builddir)/config.h \
  -I$(top_srcdir)/src -I$(top_srcdir)/include -I$(top_srcdir)/test $(MPI_CPPFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_FLAGS) $(OPTIMIZE_CFLAGS)
AM_CXXFLAGS = -std=c++17 -pthread $(WARNING_FLAGS) $(OPTIMIZE_CXXFLAGS)
AM_LDFLAGS =

# Tests are built for a short compile. See configure.ac for TEST_LDFLAGS.
TEST_CXXFLAGS = $(AM_CXXFLAGS) -Og -g0

bin_PROGRAMS =
noinst_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_HEADERS =
nobase_include_HEADERS =
pkginclude_HEADERS =
BUILT_SOURCES =
CLEANFILES =
# A tarball holds every file that git tracks, listed here or not: see packaging/add-sources.
EXTRA_DIST =

# libtool's CURRENT:REVISION:AGE. The soname ends in CURRENT - AGE; the ROMIO driver names the core's.
SONAME_VERSION = -version-info 0:0:0

include src/Makefile.inc
include src/compress/Makefile.inc
include src/frontend/common/Makefile.inc
include src/frontend/hdf5/Makefile.inc
include src/frontend/hdf5/compress/Makefile.inc
include src/frontend/pnetcdf/Makefile.inc
include src/frontend/netcdf/Makefile.inc
include src/tools/Makefile.inc
include packaging/Makefile.inc
include python/Makefile.inc
include examples/Makefile.inc
include examples/hdf5.inc
include examples/languages.inc
include examples/patterns/Makefile.inc
include test/unit/Makefile.inc
include test/unit/planning/Makefile.inc
include test/unit/fuzz/Makefile.inc
include test/mpi/sanitizers/Makefile.inc
include test/fakes/drivers/Makefile.inc
include test/unit/kernel/Makefile.inc
include test/fakes/cufile/Makefile.inc
include test/mpi/Makefile.inc
include test/formats/hdf5/Makefile.inc
include test/formats/compress/Makefile.inc
include test/fakes/preload/Makefile.inc
include test/packaging/tools/Makefile.inc
include test/mpi/writebehind/Makefile.inc
include test/mpi/mirror/Makefile.inc
include test/mpi/languages/Makefile.inc
include test/mpi/romio/Makefile.inc
include test/mpi/adio/Makefile.inc
include test/formats/pnetcdf/Makefile.inc
include test/formats/netcdf/Makefile.inc

# These remember where they will be installed, so configuring another prefix must remake them.
$(lib_LTLIBRARIES) $(src_tools_libpreload_la_OBJECTS): folders.stamp
folders.stamp: Makefile
	@echo '$(bindir) $(libdir)' | cmp -s - $@ || echo '$(bindir) $(libdir)' >$@
CLEANFILES += folders.stamp

# What scripts/demo needs: a fraction of the time that the tests take to build.
.PHONY: demo-programs
demo-programs: $(lib_LTLIBRARIES) $(bin_PROGRAMS) $(example_programs) $(demo_drivers) \
  test/fakes/preload/libstriped_fs.la
demo_drivers =
if HAVE_CUDA
demo_drivers += test/fakes/drivers/cuda/libcuda.la
endif
if HAVE_ZE
demo_drivers += test/fakes/drivers/ze/libze_softgpu.la
endif

check-local: all
	$(CTEST) --output-on-failure $(CTESTFLAGS)

distclean-local:
	rm -rf Testing
