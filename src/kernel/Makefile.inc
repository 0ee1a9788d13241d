src_libinternal_la_SOURCES += \
  src/kernel/indexing.hpp \
  src/kernel/launcher.cpp \
  src/kernel/launcher.hpp \
  src/kernel/move.ptx.inc \
  src/kernel/self_check.cpp \
  src/kernel/self_check.hpp \
  src/kernel/work.cpp \
  src/kernel/work.hpp
EXTRA_DIST += src/kernel/move.cu
