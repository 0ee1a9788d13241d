bin_PROGRAMS += src/tools/gpuio-info
src_tools_gpuio_info_SOURCES = \
  src/tools/info/check.cpp src/tools/info/check.hpp \
  src/tools/info/listing.cpp src/tools/info/listing.hpp \
  src/tools/info/main.cpp \
  src/tools/info/options.cpp src/tools/info/options.hpp \
  src/tools/info/problem.cpp src/tools/info/problem.hpp \
  src/tools/info/round_trip.cpp src/tools/info/round_trip.hpp \
  src/tools/info/trial_file.cpp src/tools/info/trial_file.hpp
# Of the core, the linker takes only what reads the settings.
src_tools_gpuio_info_LDADD = src/tools/libmpiapp.la src/tools/libappgpu.la src/tools/libpreload.la \
  src/tools/libcli.la src/libinternal.la $(MPI_LIBS)
