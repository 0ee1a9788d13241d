src_libinternal_la_SOURCES += \
  src/route/collective_route.cpp \
  src/route/collective_route.hpp \
  src/route/route.cpp \
  src/route/route.hpp
