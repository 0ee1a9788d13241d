src_libinternal_la_SOURCES += \
  src/direct/fast_path.cpp \
  src/direct/fast_path.hpp
