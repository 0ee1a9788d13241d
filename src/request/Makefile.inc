src_libinternal_la_SOURCES += \
  src/request/background.cpp \
  src/request/background.hpp \
  src/request/nonblocking_collective.cpp \
  src/request/nonblocking_collective.hpp \
  src/request/polling.cpp \
  src/request/polling.hpp \
  src/request/request.cpp \
  src/request/request.hpp \
  src/request/workers.cpp \
  src/request/workers.hpp
