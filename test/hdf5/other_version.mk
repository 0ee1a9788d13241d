# Builds the suite alone against another HDF5, in the current folder. BUILD is a finished build, and
# PREFIX has the HDF5 and an MPICH.
here := $(dir $(lastword $(MAKEFILE_LIST)))
objects := $(patsubst $(here)%.cpp,%.o,$(here)harness.cpp $(wildcard $(here)*_test.cpp))

suite: $(objects) $(wildcard $(BUILD)/test/mpi/harness/*hdf5_suite-*.o)
	$(CXX) -o $@ $^ $(BUILD)/test/mpi/.libs/libapplication.a -lgtest -pthread \
	  $(addprefix $(PREFIX)/lib/,libhdf5_hl.so libhdf5.so libmpi.so) \
	  -Wl,--allow-shlib-undefined,-rpath,$(PREFIX)/lib

%.o: $(here)%.cpp $(here)harness.h
	$(CXX) -std=c++17 -DMPICH_SKIP_MPICXX -I$(here).. -isystem $(PREFIX)/include -c -o $@ $<
