src_libinternal_la_SOURCES += \
  src/collective/collective.cpp \
  src/collective/collective.hpp \
  src/collective/delegate.cpp \
  src/collective/delegate.hpp \
  src/collective/native/aggregator.cpp \
  src/collective/native/aggregator.hpp \
  src/collective/native/board.cpp \
  src/collective/native/board.hpp \
  src/collective/native/exchange.cpp \
  src/collective/native/exchange.hpp \
  src/collective/native/gpu_aware.hpp \
  src/collective/native/member.cpp \
  src/collective/native/member.hpp \
  src/collective/native/native.cpp \
  src/collective/native/native.hpp \
  src/collective/native/outbox.cpp \
  src/collective/native/outbox.hpp \
  src/collective/native/plan.cpp \
  src/collective/native/plan.hpp \
  src/collective/native/schedule.cpp \
  src/collective/native/schedule.hpp \
  src/collective/native/shares.cpp \
  src/collective/native/shares.hpp \
  src/collective/native/window.cpp \
  src/collective/native/window.hpp \
  src/collective/survey.cpp \
  src/collective/survey.hpp
