# Ordinary MPI programs, built once for each vendor. Most do not link gpuio.
example_programs =
noinst_PROGRAMS += $(example_programs)
noinst_HEADERS += examples/device_memory.h
example_cuda_cppflags = $(MPI_CPPFLAGS) $(CUDA_CPPFLAGS) -DUSE_CUDA
example_ze_cppflags = $(MPI_CPPFLAGS) $(ZE_CPPFLAGS) -DUSE_LEVEL_ZERO
example_hip_cppflags = $(MPI_CPPFLAGS) $(HIP_CPPFLAGS) -DUSE_HIP

if HAVE_CUDA_LIBS
example_programs += examples/reproducer-cuda examples/checkpoint-cuda
examples_reproducer_cuda_SOURCES = examples/reproducer.c
examples_reproducer_cuda_CPPFLAGS = $(example_cuda_cppflags)
examples_reproducer_cuda_LDADD = $(MPI_LIBS) $(CUDA_LIBS)
examples_checkpoint_cuda_SOURCES = examples/checkpoint.c
examples_checkpoint_cuda_CPPFLAGS = $(example_cuda_cppflags)
examples_checkpoint_cuda_LDADD = $(MPI_LIBS) $(CUDA_LIBS)
example_programs += examples/solver-cuda
examples_solver_cuda_SOURCES = examples/solver.c
examples_solver_cuda_CPPFLAGS = $(example_cuda_cppflags)
examples_solver_cuda_LDADD = $(MPI_LIBS) $(CUDA_LIBS)

# This one calls gpuio.
example_programs += examples/time_steps-cuda
examples_time_steps_cuda_SOURCES = examples/time_steps.c
examples_time_steps_cuda_CPPFLAGS = $(example_cuda_cppflags) -I$(top_srcdir)/include
examples_time_steps_cuda_LDFLAGS = -no-install
examples_time_steps_cuda_LDADD = src/libgpuio.la $(MPI_LIBS) $(CUDA_LIBS)
endif

if HAVE_ZE_LIBS
example_programs += examples/reproducer-ze examples/checkpoint-ze
examples_reproducer_ze_SOURCES = examples/reproducer.c
examples_reproducer_ze_CPPFLAGS = $(example_ze_cppflags)
examples_reproducer_ze_LDADD = $(MPI_LIBS) $(ZE_LIBS)
examples_checkpoint_ze_SOURCES = examples/checkpoint.c
examples_checkpoint_ze_CPPFLAGS = $(example_ze_cppflags)
examples_checkpoint_ze_LDADD = $(MPI_LIBS) $(ZE_LIBS)
example_programs += examples/solver-ze
examples_solver_ze_SOURCES = examples/solver.c
examples_solver_ze_CPPFLAGS = $(example_ze_cppflags)
examples_solver_ze_LDADD = $(MPI_LIBS) $(ZE_LIBS)
endif

if HAVE_HIP_LIBS
example_programs += examples/reproducer-hip examples/checkpoint-hip
examples_reproducer_hip_SOURCES = examples/reproducer.c
examples_reproducer_hip_CPPFLAGS = $(example_hip_cppflags)
examples_reproducer_hip_LDADD = $(MPI_LIBS) $(HIP_LIBS)
examples_checkpoint_hip_SOURCES = examples/checkpoint.c
examples_checkpoint_hip_CPPFLAGS = $(example_hip_cppflags)
examples_checkpoint_hip_LDADD = $(MPI_LIBS) $(HIP_LIBS)
endif
