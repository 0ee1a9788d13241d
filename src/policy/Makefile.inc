src_libinternal_la_SOURCES += \
  src/policy/collective_route.cpp \
  src/policy/collective_route.hpp \
  src/policy/route.cpp \
  src/policy/route.hpp
