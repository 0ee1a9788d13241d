src_libinternal_la_SOURCES += \
  src/engine/engine.cpp \
  src/engine/engine.hpp \
  src/engine/flow.cpp \
  src/engine/flow.hpp
