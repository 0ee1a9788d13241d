src_libinternal_la_CPPFLAGS += $(CUDA_CPPFLAGS) $(ZE_CPPFLAGS)
src_libinternal_la_SOURCES += \
  src/device/backends.cpp \
  src/device/device.cpp \
  src/device/device.hpp \
  src/device/shelf.hpp
if HAVE_CUDA
src_libinternal_la_SOURCES += \
  src/device/cuda.cpp \
  src/device/cuda_driver.hpp \
  src/device/cuda_fence.cpp \
  src/device/cuda_fence.hpp \
  src/device/cuda_kernel.cpp \
  src/device/cuda_kernel.hpp \
  src/device/cuda_queue.cpp \
  src/device/cuda_queue.hpp
endif
if HAVE_HIP
src_libinternal_la_CPPFLAGS += $(HIP_CPPFLAGS)
src_libinternal_la_SOURCES += src/device/hip.cpp
endif
if HAVE_ZE
src_libinternal_la_SOURCES += \
  src/device/level_zero.cpp \
  src/device/level_zero_driver.hpp
endif
