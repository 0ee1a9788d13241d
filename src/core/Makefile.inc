src_libinternal_la_SOURCES += \
  src/core/datarep.h \
  src/core/dispatch.cpp \
  src/core/dispatch.hpp \
  src/core/polling.cpp \
  src/core/polling.hpp \
  src/core/request.cpp \
  src/core/request.hpp
