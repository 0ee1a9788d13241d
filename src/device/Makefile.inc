src_libinternal_la_CPPFLAGS += $(CUDA_CPPFLAGS) $(ZE_CPPFLAGS)
src_libinternal_la_SOURCES += \
  src/device/backends.cpp \
  src/device/device.cpp \
  src/device/device.hpp \
  src/device/shelf.hpp \
  src/device/thread_fence.cpp \
  src/device/thread_fence.hpp
if HAVE_CUDA
src_libinternal_la_SOURCES += \
  src/device/cuda.cpp \
  src/device/cuda_driver.hpp \
  src/device/cuda_fence.cpp \
  src/device/cuda_fence.hpp \
  src/device/cuda_kernel.cpp \
  src/device/cuda_kernel.hpp \
  src/device/cuda_memory.cpp \
  src/device/cuda_memory.hpp \
  src/device/cuda_queue.cpp \
  src/device/cuda_queue.hpp
endif
if HAVE_HIP
src_libinternal_la_CPPFLAGS += $(HIP_CPPFLAGS)
src_libinternal_la_SOURCES += \
  src/device/hip.cpp \
  src/device/hip_fence.cpp \
  src/device/hip_fence.hpp \
  src/device/hip_kernel.cpp \
  src/device/hip_kernel.hpp \
  src/device/hip_memory.cpp \
  src/device/hip_memory.hpp \
  src/device/hip_queue.cpp \
  src/device/hip_queue.hpp \
  src/device/hip_runtime.cpp \
  src/device/hip_runtime.hpp \
  src/device/hsa.cpp \
  src/device/hsa_queries.cpp \
  src/device/hsa_queries.hpp \
  src/device/hsa_queue.cpp \
  src/device/hsa_queue.hpp
endif
if HAVE_ZE
src_libinternal_la_SOURCES += \
  src/device/level_zero.cpp \
  src/device/level_zero_driver.hpp \
  src/device/level_zero_kernel.cpp \
  src/device/level_zero_kernel.hpp \
  src/device/level_zero_memory.cpp \
  src/device/level_zero_memory.hpp \
  src/device/level_zero_queue.cpp \
  src/device/level_zero_queue.hpp
endif
