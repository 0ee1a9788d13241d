# What gpuio-info shares.
noinst_LTLIBRARIES += src/tools/libmpiapp.la
src_tools_libmpiapp_la_SOURCES = \
  src/tools/bench/buffer.cpp src/tools/bench/buffer.hpp \
  src/tools/bench/restart.cpp src/tools/bench/restart.hpp \
  src/tools/bench/libraries.cpp src/tools/bench/libraries.hpp \
  src/tools/bench/machine.cpp src/tools/bench/machine.hpp \
  src/tools/bench/mpi.cpp src/tools/bench/mpi.hpp \
  src/tools/bench/statistics.cpp src/tools/bench/statistics.hpp

bin_PROGRAMS += src/tools/gpuio-bench
src_tools_gpuio_bench_SOURCES = \
  src/tools/bench/chart.cpp src/tools/bench/chart.hpp \
  src/tools/bench/comparison.cpp src/tools/bench/comparison.hpp \
  src/tools/bench/experiment.hpp \
  src/tools/bench/fast_paths.cpp src/tools/bench/fast_paths.hpp \
  src/tools/bench/fio.cpp src/tools/bench/fio.hpp \
  src/tools/bench/float32.cpp src/tools/bench/float32.hpp \
  src/tools/bench/host_memory.cpp src/tools/bench/host_memory.hpp \
  src/tools/bench/json.cpp src/tools/bench/json.hpp \
  src/tools/bench/main.cpp \
  src/tools/bench/methods.cpp src/tools/bench/methods.hpp \
  src/tools/bench/options.cpp src/tools/bench/options.hpp \
  src/tools/bench/overlap.cpp src/tools/bench/overlap.hpp \
  src/tools/bench/proc.hpp \
  src/tools/bench/progress.cpp src/tools/bench/progress.hpp \
  src/tools/bench/results.cpp src/tools/bench/results.hpp \
  src/tools/bench/sweep.cpp src/tools/bench/sweep.hpp \
  src/tools/bench/scratch_file.cpp src/tools/bench/scratch_file.hpp \
  src/tools/bench/svg.cpp src/tools/bench/svg.hpp \
  src/tools/bench/table.cpp src/tools/bench/table.hpp \
  src/tools/bench/timing.cpp src/tools/bench/timing.hpp \
  src/tools/bench/tune.cpp src/tools/bench/tune.hpp \
  src/tools/bench/verify.cpp src/tools/bench/verify.hpp \
  src/tools/bench/workloads.cpp src/tools/bench/workloads.hpp \
  src/tools/bench/write_behind.cpp src/tools/bench/write_behind.hpp
src_tools_gpuio_bench_LDADD = src/tools/libmpiapp.la src/tools/libappgpu.la src/tools/libpreload.la \
  src/tools/libcli.la $(MPI_LIBS)

bench_module_flags = -module -avoid-version \
  -Wl,--version-script=$(top_srcdir)/src/tools/bench/module.map
noinst_HEADERS += src/tools/bench/checkpoint.hpp src/tools/bench/compressed.hpp
if HAVE_HDF5
lib_LTLIBRARIES += src/gpuio-bench-hdf5.la
src_gpuio_bench_hdf5_la_SOURCES = src/tools/bench/hdf5_module.cpp
src_gpuio_bench_hdf5_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CPPFLAGS)
src_gpuio_bench_hdf5_la_LDFLAGS = $(bench_module_flags)
src_gpuio_bench_hdf5_la_LIBADD = $(HDF5_LIBS) $(MPI_LIBS)
endif
if HAVE_PNETCDF
lib_LTLIBRARIES += src/gpuio-bench-pnetcdf.la
src_gpuio_bench_pnetcdf_la_SOURCES = src/tools/bench/pnetcdf_module.cpp
src_gpuio_bench_pnetcdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS)
src_gpuio_bench_pnetcdf_la_LDFLAGS = $(bench_module_flags)
src_gpuio_bench_pnetcdf_la_LIBADD = $(PNETCDF_LIBS) $(MPI_LIBS)
endif
if HAVE_NETCDF
lib_LTLIBRARIES += src/gpuio-bench-netcdf.la
src_gpuio_bench_netcdf_la_SOURCES = src/tools/bench/netcdf_module.cpp
src_gpuio_bench_netcdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CPPFLAGS)
src_gpuio_bench_netcdf_la_LDFLAGS = $(bench_module_flags)
src_gpuio_bench_netcdf_la_LIBADD = $(NETCDF_LIBS) $(MPI_LIBS)
endif
