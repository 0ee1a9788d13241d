src_libinternal_la_SOURCES += \
  src/api/datarep.h \
  src/api/dispatch.cpp \
  src/api/dispatch.hpp \
  src/api/lifetime.cpp \
  src/api/lifetime.hpp \
  src/api/request.cpp \
  src/api/request.hpp
