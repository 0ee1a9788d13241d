# Like _gpuio_wrapper_run, for a test of differential.h. The further arguments are variables.
function(_gpuio_differential_run name ranks filter)
  string(REGEX MATCH "libgpuio-([a-z0-9]+)" first "${wrappers}")
  set(launcher "")
  if(DEFINED suite_MPIEXEC)
    set(launcher "MPIEXEC=${suite_MPIEXEC}")
  endif()
  gpuio_add_test(NAME ${suite_NAME}.${name} DRIVER ${suite_DRIVER} PROCESSORS ${ranks}
    ENV ${suite_ENV} ${launcher} ${ARGN} LABELS ${CMAKE_MATCH_1}
    COMMAND "${GPUIO_SOURCE_DIR}/test/formats/wrapper/differential.sh" ${ranks} "${suite_PROGRAM}" ${filter}
      ${wrappers})
endfunction()
