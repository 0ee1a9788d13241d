src_libinternal_la_SOURCES += \
  src/writebehind/copy.cpp \
  src/writebehind/copy.hpp \
  src/writebehind/drain_after_close.cpp \
  src/writebehind/drain_after_close.hpp \
  src/writebehind/write_behind.cpp \
  src/writebehind/write_behind.hpp
