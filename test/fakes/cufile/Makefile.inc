EXTRA_DIST += test/fakes/cufile/tests.cmake

if HAVE_CUDA
# A software libcufile.so.0, over the software CUDA driver.
noinst_LTLIBRARIES += test/fakes/cufile/libcufile.la
test_fakes_cufile_libcufile_la_SOURCES = test/fakes/cufile/control.h test/fakes/cufile/library.cpp
test_fakes_cufile_libcufile_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
test_fakes_cufile_libcufile_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_cufile_libcufile_la_LDFLAGS = -shared -rpath /nowhere -version-info 0
test_fakes_cufile_libcufile_la_LIBADD = -ldl
endif

if HAVE_CUFILE_H
noinst_PROGRAMS += test/fakes/cufile/abi_check
test_fakes_cufile_abi_check_SOURCES = test/fakes/cufile/abi_check.cpp
test_fakes_cufile_abi_check_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) $(CUFILE_CPPFLAGS)
test_fakes_cufile_abi_check_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_cufile_abi_check_LDFLAGS = $(TEST_LDFLAGS)
test_fakes_cufile_abi_check_LDADD = test/fakes/cufile/libcufile.la
endif

EXTRA_DIST += test/fakes/cufile/real
noinst_LTLIBRARIES += test/fakes/cufile/libplain_machine.la
test_fakes_cufile_libplain_machine_la_SOURCES = test/fakes/cufile/plain_machine.cpp
test_fakes_cufile_libplain_machine_la_LDFLAGS = $(AM_LDFLAGS) -shared -avoid-version -rpath /nowhere
test_fakes_cufile_libplain_machine_la_LIBADD = -ldl
