# Real codes' ways of writing, for one vendor: CUDA if it was found, else Level Zero.
EXTRA_DIST += examples/patterns/pattern.inc $(fortran_patterns:%=%.f90)
fortran_patterns = examples/patterns/fields examples/patterns/pencils examples/patterns/sections \
  examples/patterns/subarrays
pattern_programs =
built_fortran_patterns =
noinst_PROGRAMS += $(pattern_programs)
language_programs += $(built_fortran_patterns)
.PHONY: patterns
patterns: $(pattern_programs) $(built_fortran_patterns)

if HAVE_CUDA_LIBS
pattern_cppflags = $(example_cuda_cppflags)
pattern_gpu_libs = $(CUDA_LIBS)
else
pattern_cppflags = $(example_ze_cppflags)
pattern_gpu_libs = $(ZE_LIBS)
endif
# The loops of the copies by hand deserve vector instructions.
pattern_cxxflags = $(AM_CXXFLAGS) -O3

if HAVE_CUDA_OR_ZE_LIBS
noinst_LTLIBRARIES += examples/patterns/libpattern.la
examples_patterns_libpattern_la_SOURCES = examples/patterns/pattern.c examples/patterns/pattern.h
examples_patterns_libpattern_la_CPPFLAGS = $(pattern_cppflags)
examples_patterns_libpattern_la_LIBADD = $(MPI_LIBS) $(pattern_gpu_libs)

pattern_programs += examples/patterns/big_endian
examples_patterns_big_endian_SOURCES = examples/patterns/big_endian.c
examples_patterns_big_endian_CFLAGS = $(AM_CFLAGS) -O3
examples_patterns_big_endian_LDADD = examples/patterns/libpattern.la

pattern_programs += examples/patterns/elements
examples_patterns_elements_SOURCES = examples/patterns/elements.cpp
examples_patterns_elements_CXXFLAGS = $(pattern_cxxflags)
examples_patterns_elements_LDADD = examples/patterns/libpattern.la

pattern_programs += examples/patterns/mesh_blocks
examples_patterns_mesh_blocks_SOURCES = examples/patterns/mesh_blocks.cpp
examples_patterns_mesh_blocks_CXXFLAGS = $(pattern_cxxflags)
examples_patterns_mesh_blocks_LDADD = examples/patterns/libpattern.la

pattern_programs += examples/patterns/vtk_floats
examples_patterns_vtk_floats_SOURCES = examples/patterns/vtk_floats.cpp
examples_patterns_vtk_floats_CXXFLAGS = $(pattern_cxxflags)
examples_patterns_vtk_floats_LDADD = examples/patterns/libpattern.la

pattern_programs += examples/patterns/shared_array
examples_patterns_shared_array_SOURCES = examples/patterns/shared_array.cpp
examples_patterns_shared_array_CPPFLAGS = $(pattern_cppflags)
examples_patterns_shared_array_LDADD = $(MPI_LIBS) $(pattern_gpu_libs)

if HAVE_HDF5
pattern_programs += examples/patterns/deflated_hdf5
examples_patterns_deflated_hdf5_SOURCES = examples/patterns/deflated_hdf5.cpp
examples_patterns_deflated_hdf5_CPPFLAGS = $(MPI_CPPFLAGS) $(HDF5_CPPFLAGS)
examples_patterns_deflated_hdf5_CXXFLAGS = $(pattern_cxxflags)
examples_patterns_deflated_hdf5_LDADD = $(HDF5_LIBS) examples/patterns/libpattern.la

pattern_programs += examples/patterns/serial_hdf5
examples_patterns_serial_hdf5_SOURCES = examples/patterns/serial_hdf5.cpp
examples_patterns_serial_hdf5_CPPFLAGS = $(MPI_CPPFLAGS) $(HDF5_CPPFLAGS)
examples_patterns_serial_hdf5_LDADD = $(HDF5_LIBS) examples/patterns/libpattern.la
endif

if HAVE_PNETCDF
pattern_programs += examples/patterns/many_variables
examples_patterns_many_variables_SOURCES = examples/patterns/many_variables.cpp
examples_patterns_many_variables_CPPFLAGS = $(MPI_CPPFLAGS) $(PNETCDF_CPPFLAGS)
examples_patterns_many_variables_LDADD = $(PNETCDF_LIBS) examples/patterns/libpattern.la
endif

if HAVE_MPI_F08
built_fortran_patterns += $(fortran_patterns)
$(fortran_patterns): %: %.f90 examples/patterns/pattern.inc examples/patterns/libpattern.la
	$(LINK_FORTRAN) -O3 $< examples/patterns/.libs/libpattern.a $(pattern_gpu_libs)
endif
endif
