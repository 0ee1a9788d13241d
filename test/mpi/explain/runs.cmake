# Included by gpuio_add_mpi_suite, whose variables it uses.
_gpuio_mpi_run(settings 2 "Settings.*")
_gpuio_mpi_run(statistics 2 "Statistics.*")
if(DEFINED suite_PRELOAD AND suite_DRIVER MATCHES "^(cuda|gpu)$")
  foreach(case timeline bad_prefix nvtx)
    gpuio_add_test(NAME ${suite_NAME}.trace.${case} DRIVER ${suite_DRIVER} PROCESSORS 2
      ENV ${suite_ENV} LABELS mpi ${suite_LABELS}
      COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/explain/trace.sh" ${case})
  endforeach()
endif()
