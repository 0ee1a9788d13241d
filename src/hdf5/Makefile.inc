EXTRA_DIST += src/hdf5/exports.map

if HAVE_HDF5
lib_LTLIBRARIES += src/libgpuio-hdf5.la
src_libgpuio_hdf5_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CPPFLAGS)
src_libgpuio_hdf5_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_hdf5_la_LIBADD = src/libwrapper.la src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_hdf5_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/hdf5/exports.map \
  -Wl,--no-undefined $(BESIDE_CORE) $(SONAME_VERSION)
src_libgpuio_hdf5_la_SOURCES = \
  src/hdf5/boxes.cpp \
  src/hdf5/boxes.hpp \
  src/hdf5/calls.cpp \
  src/hdf5/calls.hpp \
  src/hdf5/entries.cpp \
  src/hdf5/entry.hpp \
  src/hdf5/id.hpp \
  src/hdf5/library.cpp \
  src/hdf5/library.hpp \
  src/hdf5/outcome.cpp \
  src/hdf5/outcome.hpp \
  src/hdf5/pointers.cpp \
  src/hdf5/pointers.hpp \
  src/hdf5/selection.cpp \
  src/hdf5/selection.hpp \
  src/hdf5/storage.cpp \
  src/hdf5/storage.hpp \
  src/hdf5/transfer.cpp \
  src/hdf5/transfer.hpp \
  src/hdf5/types.cpp \
  src/hdf5/types.hpp \
  src/hdf5/whole_calls.cpp \
  src/hdf5/windows.cpp \
  src/hdf5/windows.hpp
endif
