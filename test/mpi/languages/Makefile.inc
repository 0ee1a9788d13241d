EXTRA_DIST += .ruff.toml ior-configs
EXTRA_DIST += test/mpi/languages/tests.cmake test/mpi/languages/common.sh test/mpi/languages/bindings.F90 \
  test/mpi/languages/fortran.sh test/mpi/languages/arrays.py test/mpi/languages/python.sh \
  test/mpi/languages/sycl.sh test/mpi/languages/benchmarks.sh test/mpi/languages/fake_benchmark

noinst_LTLIBRARIES += test/mpi/languages/libdevice.la
test_mpi_languages_libdevice_la_SOURCES = test/mpi/languages/device.cpp
test_mpi_languages_libdevice_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_languages_libdevice_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_mpi_languages_libdevice_la_LIBADD = test/mpi/libapplication.la $(MPI_LIBS)

fortran_stock = $(FORTRAN_BINDINGS:%=test/mpi/languages/stock-%)
fortran_linked = $(FORTRAN_BINDINGS:%=test/mpi/languages/linked-%)
language_programs += $(fortran_stock) $(fortran_linked)
fortran_inputs = test/mpi/languages/bindings.F90 test/mpi/languages/libdevice.la
fortran_device = -Ltest/mpi/languages/.libs -Wl,-rpath,$(abs_builddir)/test/mpi/languages/.libs -ldevice

test/mpi/languages/stock-%: $(fortran_inputs)
	$(LINK_FORTRAN) -DBINDING_$* $< $(fortran_device)

# As docs/languages.md says to link, under the default that makes it necessary. libdevice comes
# last, since its own calls to MPI_File_* would keep -lgpuio.
test/mpi/languages/linked-%: $(fortran_inputs) src/libgpuio.la
	$(LINK_FORTRAN) -DBINDING_$* -DLINKED -Wl,--as-needed $< \
	  -Lsrc/.libs -Wl,-rpath,$(abs_builddir)/src/.libs \
	  -Wl,--push-state,--no-as-needed -lgpuio -Wl,--pop-state $(fortran_device)
