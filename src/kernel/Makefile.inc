src_libinternal_la_SOURCES += \
  src/kernel/indexing.hpp \
  src/kernel/move.ptx.inc \
  src/kernel/work.cpp \
  src/kernel/work.hpp
EXTRA_DIST += src/kernel/move.cu
