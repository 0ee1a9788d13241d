if HAVE_HDF5
if HAVE_CUDA_LIBS
noinst_PROGRAMS += examples/hdf5-checkpoint-cuda
examples_hdf5_checkpoint_cuda_SOURCES = examples/hdf5_checkpoint.c
examples_hdf5_checkpoint_cuda_CPPFLAGS = $(example_cuda_cppflags) $(HDF5_CPPFLAGS)
examples_hdf5_checkpoint_cuda_LDADD = $(HDF5_LIBS) $(MPI_LIBS) $(CUDA_LIBS)
noinst_PROGRAMS += examples/hdf5-solver-cuda
examples_hdf5_solver_cuda_SOURCES = examples/solver.c
examples_hdf5_solver_cuda_CPPFLAGS = $(example_cuda_cppflags) $(HDF5_CPPFLAGS) -DUSE_HDF5
examples_hdf5_solver_cuda_LDADD = $(HDF5_LIBS) $(MPI_LIBS) $(CUDA_LIBS)
endif
if HAVE_ZE_LIBS
noinst_PROGRAMS += examples/hdf5-checkpoint-ze
examples_hdf5_checkpoint_ze_SOURCES = examples/hdf5_checkpoint.c
examples_hdf5_checkpoint_ze_CPPFLAGS = $(example_ze_cppflags) $(HDF5_CPPFLAGS)
examples_hdf5_checkpoint_ze_LDADD = $(HDF5_LIBS) $(MPI_LIBS) $(ZE_LIBS)
endif
endif
