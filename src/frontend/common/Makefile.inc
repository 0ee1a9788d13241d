# What the wrappers of HDF5, PnetCDF and netCDF share. Each gets its own hidden copy.
noinst_LTLIBRARIES += src/libwrapper.la
src_libwrapper_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libwrapper_la_SOURCES = \
  src/frontend/common/attributes.inc \
  src/frontend/common/classic.hpp \
  src/frontend/common/cutting.cpp \
  src/frontend/common/cutting.hpp \
  src/frontend/common/elements.cpp \
  src/frontend/common/elements.hpp \
  src/frontend/common/host_copy.cpp \
  src/frontend/common/host_copy.hpp \
  src/frontend/common/memory.hpp \
  src/frontend/common/open_files.hpp \
  src/frontend/common/pointers.hpp \
  src/frontend/common/rounds.cpp \
  src/frontend/common/rounds.hpp \
  src/frontend/common/library_file.hpp \
  src/frontend/common/status.hpp \
  src/frontend/common/symbols.cpp \
  src/frontend/common/symbols.hpp
