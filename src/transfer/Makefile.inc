src_libinternal_la_SOURCES += \
  src/transfer/background_collective.cpp \
  src/transfer/background_collective.hpp \
  src/transfer/collective.cpp \
  src/transfer/collective.hpp \
  src/transfer/delegate.cpp \
  src/transfer/delegate.hpp \
  src/transfer/job.cpp \
  src/transfer/job.hpp \
  src/transfer/lifetime.cpp \
  src/transfer/lifetime.hpp \
  src/transfer/mpi_store.cpp \
  src/transfer/mpi_store.hpp \
  src/transfer/nonblocking_collective.cpp \
  src/transfer/nonblocking_collective.hpp \
  src/transfer/order.cpp \
  src/transfer/order.hpp \
  src/transfer/own_part.cpp \
  src/transfer/own_part.hpp \
  src/transfer/party.cpp \
  src/transfer/party.hpp \
  src/transfer/pointer_claim.hpp \
  src/transfer/small.cpp \
  src/transfer/small.hpp \
  src/transfer/transfer.cpp \
  src/transfer/transfer.hpp
