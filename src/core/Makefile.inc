src_libinternal_la_SOURCES += \
  src/core/dispatch.cpp \
  src/core/dispatch.hpp
