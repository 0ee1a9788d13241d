EXTRA_DIST += src/netcdf/exports.map

if HAVE_NETCDF
lib_LTLIBRARIES += src/libgpuio-netcdf.la
src_libgpuio_netcdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CPPFLAGS)
src_libgpuio_netcdf_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_netcdf_la_SOURCES = \
  src/netcdf/attributes.cpp \
  src/netcdf/call.hpp \
  src/netcdf/data_calls.cpp \
  src/netcdf/files.cpp \
  src/netcdf/files.hpp \
  src/netcdf/library.hpp \
  src/netcdf/serve.cpp \
  src/netcdf/variable.cpp \
  src/netcdf/variable.hpp
src_libgpuio_netcdf_la_LIBADD = src/libwrapper.la src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_netcdf_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/netcdf/exports.map \
  -Wl,--no-undefined $(BESIDE_CORE) $(SONAME_VERSION)
endif
