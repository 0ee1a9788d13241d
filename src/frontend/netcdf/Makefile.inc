EXTRA_DIST += src/frontend/netcdf/exports.map

if HAVE_NETCDF
lib_LTLIBRARIES += src/libgpuio-netcdf.la
src_libgpuio_netcdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CPPFLAGS)
src_libgpuio_netcdf_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_netcdf_la_SOURCES = \
  src/frontend/netcdf/attributes.cpp \
  src/frontend/netcdf/call.hpp \
  src/frontend/netcdf/data_calls.cpp \
  src/frontend/netcdf/files.cpp \
  src/frontend/netcdf/files.hpp \
  src/frontend/netcdf/fortran.cpp \
  src/frontend/netcdf/library.hpp \
  src/frontend/netcdf/serve.cpp \
  src/frontend/netcdf/transfer.cpp \
  src/frontend/netcdf/transfer.hpp \
  src/frontend/netcdf/variable.cpp \
  src/frontend/netcdf/variable.hpp
src_libgpuio_netcdf_la_LIBADD = src/libwrapper.la src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_netcdf_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/frontend/netcdf/exports.map \
  -Wl,--no-undefined $(BESIDE_CORE) $(SONAME_VERSION)
endif
