src_libinternal_la_SOURCES += \
  src/twophase/aggregator.cpp \
  src/twophase/aggregator.hpp \
  src/twophase/board.cpp \
  src/twophase/board.hpp \
  src/twophase/exchange.cpp \
  src/twophase/exchange.hpp \
  src/twophase/gpu_aware.hpp \
  src/twophase/member.cpp \
  src/twophase/member.hpp \
  src/twophase/outbox.cpp \
  src/twophase/outbox.hpp \
  src/twophase/plan.cpp \
  src/twophase/plan.hpp \
  src/twophase/schedule.cpp \
  src/twophase/schedule.hpp \
  src/twophase/two_phase.cpp \
  src/twophase/two_phase.hpp \
  src/twophase/window.cpp \
  src/twophase/window.hpp
