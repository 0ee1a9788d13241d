EXTRA_DIST += src/frontend/hdf5/exports.map

if HAVE_HDF5
lib_LTLIBRARIES += src/libgpuio-hdf5.la
src_libgpuio_hdf5_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CPPFLAGS)
src_libgpuio_hdf5_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_hdf5_la_LIBADD = src/libwrapper.la src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_hdf5_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/frontend/hdf5/exports.map \
  -Wl,--no-undefined $(BESIDE_CORE) $(SONAME_VERSION)
src_libgpuio_hdf5_la_SOURCES = \
  src/frontend/hdf5/boxes.cpp \
  src/frontend/hdf5/boxes.hpp \
  src/frontend/hdf5/calls.cpp \
  src/frontend/hdf5/calls.hpp \
  src/frontend/hdf5/entries.cpp \
  src/frontend/hdf5/entry.hpp \
  src/frontend/hdf5/file_calls.cpp \
  src/frontend/hdf5/id.hpp \
  src/frontend/hdf5/known.hpp \
  src/frontend/hdf5/library.cpp \
  src/frontend/hdf5/library.hpp \
  src/frontend/hdf5/outcome.cpp \
  src/frontend/hdf5/outcome.hpp \
  src/frontend/hdf5/pointers.cpp \
  src/frontend/hdf5/pointers.hpp \
  src/frontend/hdf5/selection.cpp \
  src/frontend/hdf5/selection.hpp \
  src/frontend/hdf5/storage.cpp \
  src/frontend/hdf5/storage.hpp \
  src/frontend/hdf5/transfer.cpp \
  src/frontend/hdf5/transfer.hpp \
  src/frontend/hdf5/types.cpp \
  src/frontend/hdf5/types.hpp \
  src/frontend/hdf5/whole_calls.cpp \
  src/frontend/hdf5/windows.cpp \
  src/frontend/hdf5/windows.hpp
endif
