src_libinternal_la_SOURCES += \
  src/engine/drain_counters.cpp \
  src/engine/drain_counters.hpp \
  src/engine/engine.cpp \
  src/engine/engine.hpp \
  src/engine/flow.cpp \
  src/engine/flow.hpp \
  src/engine/mail.cpp \
  src/engine/mail.hpp \
  src/engine/meeting.hpp \
  src/engine/network.cpp \
  src/engine/network.hpp \
  src/engine/team.cpp \
  src/engine/team.hpp \
  src/engine/topology.hpp \
  src/engine/vote.cpp \
  src/engine/vote.hpp
