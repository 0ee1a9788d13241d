# gpuio_add_romio_tests(<the folder where programs.mk has run> <the prefix of scripts/build-mpich>)
#
# MPICH's own I/O tests: on the stock MPI, on the one with the driver, and on device buffers through
# each door.
function(gpuio_add_romio_tests programs prefix)
  _gpuio_romio_run(stock none baseline)
  _gpuio_romio_run(driver.host none host GRAFTED)
  foreach(driver cuda ze)
    _gpuio_romio_run(preload.${driver} ${driver} mirrored --preload src/.libs/libgpuio.so)
    _gpuio_romio_run(driver.${driver} ${driver} mirrored GRAFTED)
  endforeach()
endfunction()

# _gpuio_romio_run(<name> <driver> <mode of run.sh> [GRAFTED] [<option of launch>...])
function(_gpuio_romio_run name driver mode)
  cmake_parse_arguments(PARSE_ARGV 3 run "GRAFTED" "" "")
  set(environment "")
  if(run_GRAFTED)
    gpuio_grafted_environment(environment "${prefix}" ${driver})
  endif()
  gpuio_add_test(NAME romio.${name} DRIVER ${driver} PROCESSORS 2 TIMEOUT 600 LABELS romio
    ENV ${environment}
    COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/romio/run.sh" "${programs}" ${mode} ${run_UNPARSED_ARGUMENTS})
  set(role FIXTURES_REQUIRED)
  if(mode STREQUAL baseline)
    set(role FIXTURES_SETUP)
  endif()
  set_tests_properties("${GPUIO_TEST_PREFIX}romio.${name}" PROPERTIES ${role} "${programs}")
endfunction()
