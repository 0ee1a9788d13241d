src_libinternal_la_SOURCES += \
  src/store/descriptor.cpp \
  src/store/descriptor.hpp \
  src/store/descriptor_storage.cpp \
  src/store/descriptor_storage.hpp \
  src/store/file_ops.h \
  src/store/mpi_file.cpp \
  src/store/mpi_file.hpp \
  src/store/storage.hpp
