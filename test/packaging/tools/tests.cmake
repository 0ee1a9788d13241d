set(here "${GPUIO_SOURCE_DIR}/test/packaging/tools")

foreach(case usage exec preload other_mpi python runtime darshan installed)
  gpuio_add_test(NAME tools.run.${case} LABELS tools COMMAND "${here}/run.sh" ${case})
endforeach()
# While libtool relinks a library to install it, the build folder's copy is moved aside.
set_tests_properties("${GPUIO_TEST_PREFIX}tools.run.installed" PROPERTIES RUN_SERIAL ON)
foreach(case late without)
  gpuio_add_test(NAME tools.run.rank_${case} PROCESSORS 2 LABELS tools
    COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/explain/late_open.sh" ${case})
endforeach()
foreach(driver cuda ze)
  gpuio_add_test(NAME tools.run.explain_crash.${driver} DRIVER ${driver} LABELS tools
    COMMAND "${here}/crash.sh")
endforeach()
gpuio_add_test(NAME tools.skips LABELS tools COMMAND "${here}/skips.sh")
gpuio_add_test(NAME tools.bench.usage LABELS tools COMMAND "${here}/bench.sh" usage)

# These start their own ranks.
foreach(driver IN LISTS GPUIO_TEST_DRIVERS)
  foreach(example reproducer checkpoint)
    foreach(way stock gpuio-run preload linked)
      gpuio_add_test(NAME examples.${example}.${way}.${driver} DRIVER ${driver} PROCESSORS 2
        LABELS examples COMMAND "${here}/example.sh" ${example} ${way})
    endforeach()
  endforeach()
  if(driver MATCHES "^(cuda|gpu)$")
    gpuio_add_test(NAME examples.time_steps.${driver} DRIVER ${driver} PROCESSORS 2 LABELS examples
      COMMAND "${here}/example.sh" time_steps small)
  endif()
  foreach(case results options collective memory wrong_data bad_paths)
    gpuio_add_test(NAME tools.bench.${case}.${driver} DRIVER ${driver} PROCESSORS 2
      LABELS tools COMMAND "${here}/bench.sh" ${case})
  endforeach()
endforeach()
gpuio_add_test(NAME tools.bench.results.hip DRIVER hip PROCESSORS 2 LABELS tools
  COMMAND "${here}/bench.sh" results)
# It waits for the disk, and nothing in it depends on the vendor.
foreach(driver cuda gpu)
  gpuio_add_test(NAME tools.bench.fast_paths.${driver} DRIVER ${driver} PROCESSORS 2
    LABELS tools COMMAND "${here}/bench.sh" fast_paths)
endforeach()

foreach(case usage no_gpu gpu_aware)
  gpuio_add_test(NAME tools.info.${case} LABELS tools COMMAND "${here}/info.sh" ${case})
endforeach()
foreach(driver IN LISTS GPUIO_TEST_DRIVERS ITEMS hip)
  foreach(case listing round_trip)
    gpuio_add_test(NAME tools.info.${case}.${driver} DRIVER ${driver} PROCESSORS 2 LABELS tools
      COMMAND "${here}/info.sh" ${case})
  endforeach()
endforeach()
foreach(case saved bad_input)
  gpuio_add_test(NAME tools.chart.${case} LABELS tools COMMAND "${here}/chart.sh" ${case})
endforeach()

# Nothing in these depends on the vendor.
set(driver ze)
if(GPUIO_HAVE_CUDA)
  set(driver cuda)
endif()
foreach(case advice file_systems)
  gpuio_add_test(NAME tools.info.${case} DRIVER ${driver} PROCESSORS 2 LABELS tools
    COMMAND "${here}/info.sh" ${case})
endforeach()
foreach(case finalize_drains hdf5 late_failure)
  gpuio_add_test(NAME examples.solver.${case} DRIVER ${driver} PROCESSORS 2 LABELS examples
    COMMAND "${here}/solver.sh" ${case})
endforeach()
foreach(case tune parallel sweep)
  gpuio_add_test(NAME tools.bench.${case} DRIVER ${driver} PROCESSORS 2 LABELS tools
    COMMAND "${here}/bench.sh" ${case})
endforeach()
gpuio_add_test(NAME tools.chart.measured DRIVER ${driver} LABELS tools
  COMMAND "${here}/chart.sh" measured)
