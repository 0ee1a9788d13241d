EXTRA_DIST += src/pnetcdf/exports.map

if HAVE_PNETCDF
lib_LTLIBRARIES += src/libgpuio-pnetcdf.la
src_libgpuio_pnetcdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS)
src_libgpuio_pnetcdf_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_pnetcdf_la_SOURCES = \
  src/pnetcdf/attributes.cpp \
  src/pnetcdf/blocking.cpp \
  src/pnetcdf/blocking.hpp \
  src/pnetcdf/call.hpp \
  src/pnetcdf/data_calls.cpp \
  src/pnetcdf/element.cpp \
  src/pnetcdf/element.hpp \
  src/pnetcdf/file_calls.cpp \
  src/pnetcdf/files.hpp \
  src/pnetcdf/library.hpp \
  src/pnetcdf/posted.cpp \
  src/pnetcdf/posted.hpp \
  src/pnetcdf/selection.cpp \
  src/pnetcdf/selection.hpp \
  src/pnetcdf/serve.cpp \
  src/pnetcdf/transfer.cpp \
  src/pnetcdf/transfer.hpp
src_libgpuio_pnetcdf_la_LIBADD = src/libwrapper.la src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_pnetcdf_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/pnetcdf/exports.map \
  -Wl,--no-undefined $(BESIDE_CORE) $(SONAME_VERSION)
endif
