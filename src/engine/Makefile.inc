src_libinternal_la_SOURCES += \
  src/engine/drain_counters.cpp \
  src/engine/drain_counters.hpp \
  src/engine/engine.cpp \
  src/engine/engine.hpp \
  src/engine/flow.cpp \
  src/engine/flow.hpp
