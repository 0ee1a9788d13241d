src_libinternal_la_SOURCES += \
  src/direct/direct_io.cpp \
  src/direct/direct_io.hpp \
  src/direct/disk_queue.cpp \
  src/direct/disk_queue.hpp \
  src/direct/extent.hpp \
  src/direct/fast_path.cpp \
  src/direct/fast_path.hpp
if HAVE_CUDA
src_libinternal_la_SOURCES += \
  src/direct/cufile.cpp \
  src/direct/cufile.hpp \
  src/direct/cufile_abi.hpp
endif
