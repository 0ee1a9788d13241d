set(here "${GPUIO_SOURCE_DIR}/test/mpi/languages")

# language_test(<name> <driver> <script> <argument>...): the scripts start their own ranks.
function(language_test name driver script)
  gpuio_add_test(NAME languages.${name}.${driver} DRIVER ${driver} PROCESSORS 2 LABELS languages
    COMMAND "${here}/${script}" ${ARGN})
endfunction()

# On a real GPU the MPI may take device memory by itself, so only a software driver runs "stock".
foreach(binding mpif mpi mpi_f08)
  foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
    language_test(fortran.${binding}.gpuio-run ${driver} fortran.sh ${binding} gpuio-run)
  endforeach()
  foreach(way stock linked)
    language_test(fortran.${binding}.${way} cuda fortran.sh ${binding} ${way})
  endforeach()
endforeach()

language_test(python.stock cuda python.sh stock)
foreach(driver cuda gpu)
  language_test(fortran.example ${driver} fortran.sh example)
  language_test(python.gpuio-run ${driver} python.sh gpuio-run)
  language_test(python.example ${driver} python.sh example)
endforeach()
language_test(sycl.example gpu sycl.sh)

foreach(case usage configs ior_table ior_own_buffers ior_failures h5perf)
  gpuio_add_test(NAME benchmarks.${case} LABELS tools COMMAND "${here}/benchmarks.sh" ${case})
endforeach()
