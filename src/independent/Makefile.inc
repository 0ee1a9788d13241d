src_libinternal_la_SOURCES += \
  src/independent/job.cpp \
  src/independent/job.hpp \
  src/independent/mpi_store.cpp \
  src/independent/mpi_store.hpp \
  src/independent/order.cpp \
  src/independent/order.hpp \
  src/independent/pointer_claim.hpp \
  src/independent/transfer.cpp \
  src/independent/transfer.hpp
