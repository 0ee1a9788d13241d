EXTRA_DIST += src/frontend/pnetcdf/exports.map

if HAVE_PNETCDF
lib_LTLIBRARIES += src/libgpuio-pnetcdf.la
src_libgpuio_pnetcdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS)
src_libgpuio_pnetcdf_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_pnetcdf_la_SOURCES = \
  src/frontend/pnetcdf/attributes.cpp \
  src/frontend/pnetcdf/blocking.cpp \
  src/frontend/pnetcdf/blocking.hpp \
  src/frontend/pnetcdf/call.hpp \
  src/frontend/pnetcdf/data_calls.cpp \
  src/frontend/pnetcdf/element.cpp \
  src/frontend/pnetcdf/element.hpp \
  src/frontend/pnetcdf/file_calls.cpp \
  src/frontend/pnetcdf/files.hpp \
  src/frontend/pnetcdf/library.hpp \
  src/frontend/pnetcdf/posted.cpp \
  src/frontend/pnetcdf/posted.hpp \
  src/frontend/pnetcdf/selection.cpp \
  src/frontend/pnetcdf/selection.hpp \
  src/frontend/pnetcdf/serve.cpp \
  src/frontend/pnetcdf/transfer.cpp \
  src/frontend/pnetcdf/transfer.hpp
src_libgpuio_pnetcdf_la_LIBADD = src/libwrapper.la src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_pnetcdf_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/frontend/pnetcdf/exports.map \
  -Wl,--no-undefined $(BESIDE_CORE) $(SONAME_VERSION)
endif
