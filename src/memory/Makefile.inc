src_libinternal_la_SOURCES += \
  src/memory/buffer.cpp \
  src/memory/buffer.hpp \
  src/memory/device_pool.cpp \
  src/memory/device_pool.hpp \
  src/memory/host_copy.hpp \
  src/memory/kept_table.cpp \
  src/memory/kept_table.hpp \
  src/memory/launcher.cpp \
  src/memory/launcher.hpp \
  src/memory/mover.cpp \
  src/memory/mover.hpp \
  src/memory/pool.cpp \
  src/memory/pool.hpp \
  src/memory/self_check.cpp \
  src/memory/self_check.hpp \
  src/memory/shared_memory.cpp \
  src/memory/shared_memory.hpp \
  src/memory/source.cpp \
  src/memory/source.hpp \
  src/memory/spans.cpp \
  src/memory/spans.hpp
