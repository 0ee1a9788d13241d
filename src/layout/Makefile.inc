src_libinternal_la_SOURCES += \
  src/layout/arrays.cpp \
  src/layout/arrays.hpp \
  src/layout/contents.cpp \
  src/layout/contents.hpp \
  src/layout/convert.cpp \
  src/layout/convert.hpp \
  src/layout/datatype.cpp \
  src/layout/datatype.hpp \
  src/layout/layout.cpp \
  src/layout/layout.hpp \
  src/layout/plain_filetype.cpp \
  src/layout/plain_filetype.hpp \
  src/layout/predefined.cpp \
  src/layout/predefined.hpp \
  src/layout/representation.cpp \
  src/layout/representation.hpp \
  src/layout/signature.cpp \
  src/layout/signature.hpp \
  src/layout/type_cache.cpp \
  src/layout/walk.cpp \
  src/layout/walk.hpp \
  src/layout/wire.cpp \
  src/layout/wire.hpp
