src_libinternal_la_SOURCES += \
  src/comm/mail.cpp \
  src/comm/mail.hpp \
  src/comm/network.cpp \
  src/comm/network.hpp \
  src/comm/team.cpp \
  src/comm/team.hpp \
  src/comm/topology.hpp \
  src/comm/vote.cpp \
  src/comm/vote.hpp
