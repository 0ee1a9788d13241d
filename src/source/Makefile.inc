src_libinternal_la_SOURCES += \
  src/source/arena.cpp \
  src/source/arena.hpp \
  src/source/buffer.cpp \
  src/source/buffer.hpp \
  src/source/device_pool.cpp \
  src/source/device_pool.hpp \
  src/source/host_copy.hpp \
  src/source/kept_table.cpp \
  src/source/kept_table.hpp \
  src/source/launcher.cpp \
  src/source/launcher.hpp \
  src/source/mover.cpp \
  src/source/mover.hpp \
  src/source/pool.cpp \
  src/source/pool.hpp \
  src/source/self_check.cpp \
  src/source/self_check.hpp \
  src/source/shared_memory.cpp \
  src/source/shared_memory.hpp \
  src/source/source.cpp \
  src/source/source.hpp \
  src/source/spans.cpp \
  src/source/spans.hpp
src_libinternal_la_SOURCES += src/source/snapshot.cpp src/source/snapshot.hpp
