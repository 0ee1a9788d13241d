src_libinternal_la_SOURCES += \
  src/pipeline/independent.cpp \
  src/pipeline/independent.hpp \
  src/pipeline/job.cpp \
  src/pipeline/job.hpp \
  src/pipeline/order.cpp \
  src/pipeline/order.hpp \
  src/pipeline/pipeline.cpp \
  src/pipeline/pipeline.hpp \
  src/pipeline/pointer_claim.hpp \
  src/pipeline/small.cpp \
  src/pipeline/small.hpp \
  src/pipeline/stage.cpp \
  src/pipeline/stage.hpp
