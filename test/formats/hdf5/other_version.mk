# Builds the suite alone against another HDF5, or as netcdf_suite against another netCDF, in the
# current folder. BUILD is a finished build, and PREFIX has the libraries and an MPICH.
here := $(dir $(lastword $(MAKEFILE_LIST)))
tests_of = $(patsubst $(here)../../%.cpp,%.o,$(wildcard $(here)../../formats/$(1)/*_test.cpp))
main := $(wildcard $(BUILD)/test/mpi/harness/*hdf5_suite-*.o)
link = $(CXX) -o $@ $^ $(BUILD)/test/mpi/.libs/libapplication.a -lgtest -pthread \
  $(addprefix $(PREFIX)/lib/,$(1) libmpi.so) -Wl,--allow-shlib-undefined,-rpath,$(PREFIX)/lib

suite: formats/hdf5/harness.o $(call tests_of,hdf5) $(main)
	$(call link,libhdf5_hl.so libhdf5.so)

# The wrappers must compile against these headers too, which make macros of some functions' names.
wrappers:
	$(CXX) -std=c++17 -fsyntax-only -Wall -Wextra -Werror -DMPICH_SKIP_MPICXX -include $(BUILD)/config.h \
	  -I$(here)../../../src -I$(here)../../../include -isystem $(PREFIX)/include \
	  $(wildcard $(here)../../../src/frontend/hdf5/*.cpp $(here)../../../src/frontend/hdf5/*/*.cpp)

compress_suite: CXX += -include $(BUILD)/config.h
compress_suite: $(call tests_of,compress) $(main)
	$(call link,libhdf5.so)

netcdf_suite: $(call tests_of,netcdf) $(main)
	$(call link,libnetcdf.so)

checkpoint-netcdf: CXX += -DFORMAT_NETCDF -rdynamic
checkpoint-netcdf: mpi/writebehind/checkpoint.o
	$(call link,libnetcdf.so)

vpath %.cpp $(here)../..
%.o: %.cpp $(here)harness.h $(here)../netcdf/harness.h $(here)../wrapper/checks.h \
  $(here)../wrapper/differential.h $(here)../compress/harness.h
	mkdir -p $(@D)
	$(CXX) -std=c++17 -DMPICH_SKIP_MPICXX -I$(here)../.. -isystem $(PREFIX)/include -c -o $@ $<
