EXTRA_DIST += .ruff.toml ior-configs
EXTRA_DIST += test/languages/tests.cmake test/languages/common.sh test/languages/bindings.F90 \
  test/languages/fortran.sh test/languages/arrays.py test/languages/python.sh \
  test/languages/sycl.sh test/languages/benchmarks.sh test/languages/fake_benchmark

noinst_LTLIBRARIES += test/languages/libdevice.la
test_languages_libdevice_la_SOURCES = test/languages/device.cpp
test_languages_libdevice_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_languages_libdevice_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_languages_libdevice_la_LIBADD = test/mpi/libapplication.la $(MPI_LIBS)

fortran_stock = $(FORTRAN_BINDINGS:%=test/languages/stock-%)
fortran_linked = $(FORTRAN_BINDINGS:%=test/languages/linked-%)
language_programs += $(fortran_stock) $(fortran_linked)
fortran_inputs = test/languages/bindings.F90 test/languages/libdevice.la
fortran_device = -Ltest/languages/.libs -Wl,-rpath,$(abs_builddir)/test/languages/.libs -ldevice

test/languages/stock-%: $(fortran_inputs)
	$(LINK_FORTRAN) -DBINDING_$* $< $(fortran_device)

# As docs/languages.md says to link, under the default that makes it necessary. libdevice comes
# last, since its own calls to MPI_File_* would keep -lgpuio.
test/languages/linked-%: $(fortran_inputs) src/libgpuio.la
	$(LINK_FORTRAN) -DBINDING_$* -DLINKED -Wl,--as-needed $< \
	  -Lsrc/.libs -Wl,-rpath,$(abs_builddir)/src/.libs \
	  -Wl,--push-state,--no-as-needed -lgpuio -Wl,--pop-state $(fortran_device)
