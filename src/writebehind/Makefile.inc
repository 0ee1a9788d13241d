src_libinternal_la_SOURCES += \
  src/writebehind/arena.cpp \
  src/writebehind/arena.hpp \
  src/writebehind/closing.cpp \
  src/writebehind/closing.hpp \
  src/writebehind/copy.cpp \
  src/writebehind/copy.hpp \
  src/writebehind/drain_after_close.cpp \
  src/writebehind/drain_after_close.hpp \
  src/writebehind/drain_mark.cpp \
  src/writebehind/drain_mark.hpp \
  src/writebehind/snapshot.cpp \
  src/writebehind/snapshot.hpp \
  src/writebehind/write_behind.cpp \
  src/writebehind/write_behind.hpp
