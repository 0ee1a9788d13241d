EXTRA_DIST += src/pnetcdf/exports.map

if HAVE_PNETCDF
lib_LTLIBRARIES += src/libgpuio-pnetcdf.la
src_libgpuio_pnetcdf_la_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS)
src_libgpuio_pnetcdf_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_pnetcdf_la_SOURCES = \
  src/pnetcdf/call.hpp \
  src/pnetcdf/data_calls.cpp \
  src/pnetcdf/element.cpp \
  src/pnetcdf/element.hpp \
  src/pnetcdf/file_calls.cpp \
  src/pnetcdf/files.cpp \
  src/pnetcdf/files.hpp \
  src/pnetcdf/library.cpp \
  src/pnetcdf/library.hpp \
  src/pnetcdf/memory.cpp \
  src/pnetcdf/memory.hpp \
  src/pnetcdf/rounds.cpp \
  src/pnetcdf/rounds.hpp \
  src/pnetcdf/selection.cpp \
  src/pnetcdf/selection.hpp \
  src/pnetcdf/serve.cpp \
  src/pnetcdf/status.hpp \
  src/pnetcdf/transfer.cpp \
  src/pnetcdf/transfer.hpp \
  src/pnetcdf/whole.cpp \
  src/pnetcdf/whole.hpp
src_libgpuio_pnetcdf_la_LIBADD = src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_pnetcdf_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/pnetcdf/exports.map \
  $(BESIDE_CORE) $(SONAME_VERSION)
endif
