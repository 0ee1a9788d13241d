# What the wrappers of HDF5, PnetCDF and netCDF share. Each gets its own hidden copy.
noinst_LTLIBRARIES += src/libwrapper.la
src_libwrapper_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libwrapper_la_SOURCES = \
  src/wrapper/attributes.inc \
  src/wrapper/classic.hpp \
  src/wrapper/cutting.cpp \
  src/wrapper/cutting.hpp \
  src/wrapper/memory.cpp \
  src/wrapper/memory.hpp \
  src/wrapper/open_files.hpp \
  src/wrapper/pointers.hpp \
  src/wrapper/rounds.cpp \
  src/wrapper/rounds.hpp \
  src/wrapper/site.hpp \
  src/wrapper/status.hpp \
  src/wrapper/symbols.cpp \
  src/wrapper/symbols.hpp
