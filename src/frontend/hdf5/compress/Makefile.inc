if HAVE_HDF5
src_libgpuio_hdf5_la_SOURCES += \
  src/frontend/hdf5/compress/chunks.cpp \
  src/frontend/hdf5/compress/chunks.hpp \
  src/frontend/hdf5/compress/collective.cpp \
  src/frontend/hdf5/compress/collective.hpp \
  src/frontend/hdf5/compress/dataset.cpp \
  src/frontend/hdf5/compress/dataset.hpp \
  src/frontend/hdf5/compress/functions.hpp \
  src/frontend/hdf5/compress/last_lookup.cpp \
  src/frontend/hdf5/compress/last_lookup.hpp \
  src/frontend/hdf5/compress/plan.cpp \
  src/frontend/hdf5/compress/plan.hpp \
  src/frontend/hdf5/compress/serve.cpp \
  src/frontend/hdf5/compress/serve.hpp
endif
