src_libinternal_la_SOURCES += \
  src/compress/codecs.cpp \
  src/compress/codecs.hpp \
  src/compress/coder.cpp \
  src/compress/coder.hpp \
  src/compress/deflate.cpp \
  src/compress/deflate.hpp \
  src/compress/elements.hpp \
  src/compress/grid.hpp \
  src/compress/libraries.hpp \
  src/compress/pipeline.hpp \
  src/compress/request.hpp \
  src/compress/ring.cpp \
  src/compress/ring.hpp \
  src/compress/workers.cpp \
  src/compress/workers.hpp
src_libgpuio_core_la_SOURCES += src/api/compress.cpp src/api/compress.h
