src_libinternal_la_SOURCES += \
  src/kernel/indexing.hpp \
  src/kernel/move.gfx90a.inc \
  src/kernel/move.gfx942.inc \
  src/kernel/move.gfx950.inc \
  src/kernel/move.ptx.inc \
  src/kernel/move.spirv.inc \
  src/kernel/work.cpp \
  src/kernel/work.hpp
EXTRA_DIST += src/kernel/move.clcpp
