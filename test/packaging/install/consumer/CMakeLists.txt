# A user's project. installed.sh copies the example's sources beside it.
cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(gpuio 99 QUIET)
if(gpuio_FOUND)
  message(FATAL_ERROR "gpuio ${gpuio_VERSION} claims to be version 99")
endif()
find_package(gpuio 0.1 REQUIRED)

separate_arguments(gpu_flags UNIX_COMMAND "${GPU_FLAGS}")
separate_arguments(gpu_libraries UNIX_COMMAND "${GPU_LIBRARIES}")
separate_arguments(mpi_libraries UNIX_COMMAND "${MPI_LIBRARIES}")

# The MPI is named first on purpose.
add_executable(reproducer reproducer.c)
target_compile_options(reproducer PRIVATE ${gpu_flags})
target_link_libraries(reproducer PRIVATE -Wl,--as-needed ${mpi_libraries} gpuio::gpuio ${gpu_libraries})

add_executable(api api.c)
target_link_libraries(api PRIVATE gpuio::gpuio)
