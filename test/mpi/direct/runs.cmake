# Included by gpuio_add_mpi_suite, whose variables it uses.
set(spied test/fakes/preload/.libs/libdirect_spy.so ${preloads})
_gpuio_mpi_run(direct 2 "Direct.*" PRELOAD ${spied})
_gpuio_mpi_run(direct.threads 1 "DirectThreads.*" PRELOAD ${spied} OPTIONS --threads)

# A real GPU gets the real libcufile, if there is one.
set(with_cufile ${preloads})
if(suite_DRIVER STREQUAL cuda)
  list(APPEND with_cufile test/fakes/cufile/.libs/libcufile.so.0)
endif()
_gpuio_mpi_run(cufile 2 "Cufile.*" PRELOAD ${with_cufile})
_gpuio_mpi_run(cufile.no_driver 1 "CufileFresh.ADriver*" PRELOAD ${with_cufile})
_gpuio_mpi_run(cufile.no_modules 1 "CufileFresh.WithoutProc*" PRELOAD ${with_cufile})
_gpuio_mpi_run(cufile.no_library 1 "CufileFresh.AMissing*")
