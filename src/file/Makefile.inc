src_libinternal_la_SOURCES += \
  src/file/backlog.cpp \
  src/file/backlog.hpp \
  src/file/drain_delay.hpp \
  src/file/file.cpp \
  src/file/file.hpp \
  src/file/hints.cpp \
  src/file/hints.hpp \
  src/file/new_file.cpp \
  src/file/new_file.hpp \
  src/file/open_files.cpp \
  src/file/open_files.hpp \
  src/file/pending.cpp \
  src/file/pending.hpp \
  src/file/plain_hints.cpp \
  src/file/plain_hints.hpp \
  src/file/roll_call.cpp \
  src/file/roll_call.hpp \
  src/file/stream_order.hpp \
  src/file/substitute_view.cpp \
  src/file/substitute_view.hpp \
  src/file/summary.cpp \
  src/file/summary.hpp \
  src/file/thread_order.hpp \
  src/file/view.cpp \
  src/file/view.hpp
