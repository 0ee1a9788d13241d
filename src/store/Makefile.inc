src_libinternal_la_SOURCES += \
  src/store/descriptor.cpp \
  src/store/descriptor.hpp \
  src/store/file_ops.h \
  src/store/first_block.hpp \
  src/store/io_queue.cpp \
  src/store/io_queue.hpp \
  src/store/lustre.cpp \
  src/store/lustre.hpp \
  src/store/mapped_writer.cpp \
  src/store/mapped_writer.hpp \
  src/store/mpi_file.cpp \
  src/store/mpi_file.hpp \
  src/store/posix_store.cpp \
  src/store/posix_store.hpp \
  src/store/range_lock.cpp \
  src/store/range_lock.hpp \
  src/store/volume.cpp \
  src/store/volume.hpp
if HAVE_CUDA
src_libinternal_la_SOURCES += \
  src/store/cufile.cpp \
  src/store/cufile.hpp \
  src/store/cufile_abi.hpp
endif
