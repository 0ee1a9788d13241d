bin_PROGRAMS += src/tools/gpuio-run
noinst_LTLIBRARIES += src/tools/libappgpu.la src/tools/libcli.la src/tools/libpreload.la
noinst_HEADERS += src/tools/library.hpp src/tools/narrow.hpp

src_tools_libappgpu_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS) $(ZE_CPPFLAGS) $(HIP_CPPFLAGS)
src_tools_libappgpu_la_SOURCES = \
  src/tools/gpu/app_gpu.cpp src/tools/gpu/app_gpu.hpp src/tools/gpu/vendors.hpp
if HAVE_CUDA
src_tools_libappgpu_la_SOURCES += src/tools/gpu/cuda.cpp src/tools/gpu/cuda_driver.hpp
endif
if HAVE_HIP
src_tools_libappgpu_la_SOURCES += src/tools/gpu/hip.cpp src/tools/gpu/hip_runtime.hpp
endif
if HAVE_ZE
src_tools_libappgpu_la_SOURCES += src/tools/gpu/level_zero.cpp src/tools/gpu/level_zero_loader.hpp
endif

src_tools_libcli_la_SOURCES = src/tools/cli/command_line.cpp src/tools/cli/command_line.hpp

# No absolute path is compiled in: conda shortens those when it installs, and pads them with zeros.
src_tools_libpreload_la_CPPFLAGS = $(AM_CPPFLAGS) \
  -DGPUIO_LIB_FROM_BIN="\"`realpath -ms --relative-to='$(bindir)' '$(libdir)'`\""
src_tools_libpreload_la_SOURCES = src/tools/run/preload.cpp src/tools/run/preload.hpp \
  src/tools/mpi_abi.cpp src/tools/mpi_abi.hpp

src_tools_gpuio_run_SOURCES = src/tools/run/main.cpp \
  src/tools/run/dependencies.cpp src/tools/run/dependencies.hpp \
  src/tools/run/mpi_check.cpp src/tools/run/mpi_check.hpp \
  src/tools/run/python.cpp src/tools/run/python.hpp
# Of the core, the linker takes only what reads a size.
src_tools_gpuio_run_LDADD = src/tools/libcli.la src/tools/libpreload.la src/libinternal.la

# What gpuio-run --explain-crash preloads.
lib_LTLIBRARIES += src/libgpuio-crash.la
src_libgpuio_crash_la_CXXFLAGS = $(AM_CXXFLAGS)
src_libgpuio_crash_la_SOURCES = src/tools/crash/handler.cpp src/support/threads.cpp \
  src/tools/crash/callers.cpp src/tools/crash/callers.hpp \
  src/tools/crash/explain.cpp src/tools/crash/explain.hpp
src_libgpuio_crash_la_LIBADD = src/libgpuio-core.la -ldl
src_libgpuio_crash_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/tools/crash/exports.map \
  $(BESIDE_CORE) $(SONAME_VERSION)

include src/tools/bench/Makefile.inc
include src/tools/info/Makefile.inc
