set(here "${GPUIO_SOURCE_DIR}/test/mpi/mirror")

foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
  gpuio_add_test(NAME mirror.with_gpuio.${driver} DRIVER ${driver} PROCESSORS 2 LABELS mirror
    COMMAND "${here}/mirror.sh" with_gpuio)
endforeach()
# On a real GPU the MPI may take device memory by itself.
foreach(driver cuda ze)
  gpuio_add_test(NAME mirror.without_gpuio.${driver} DRIVER ${driver} LABELS mirror
    COMMAND "${here}/mirror.sh" without_gpuio)
endforeach()
