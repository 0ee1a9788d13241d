# The examples whose compilers automake does not drive.
EXTRA_DIST += examples/columns.f90 examples/interleave.py examples/device_array.py \
  examples/reproducer_sycl.cpp
language_programs =
all-local: $(language_programs)
CLEANFILES += $(language_programs)

# -R is libtool's way to say -rpath. Some wrappers, such as conda-forge's for MPICH, give none.
mpi_rpaths = $(addprefix -Xlinker -rpath=,$(patsubst -R%,%,$(filter -R%,$(MPI_LIBS))))
LINK_FORTRAN = $(AM_V_GEN)$(MKDIR_P) $(@D) && \
  $(MPIFC) $(FORTRAN_WARNING_FLAGS) $(FCFLAGS) $(mpi_rpaths) -o $@

if HAVE_MPI_F08
if HAVE_CUDA_LIBS
language_programs += examples/columns-cuda
examples/columns-cuda: examples/columns.f90
	$(LINK_FORTRAN) $< $(CUDA_LIBS)
endif
endif

if HAVE_SYCL
language_programs += examples/reproducer-sycl
examples/reproducer-sycl: examples/reproducer_sycl.cpp
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SYCLCXX) -std=c++17 -O2 $(SYCLFLAGS) $(MPI_CPPFLAGS) -o $@ $< \
	  $(filter-out -R%,$(MPI_LIBS)) $(mpi_rpaths)
endif
