# One run of a wrapper's suite. It uses the caller's `wrappers`, and its parsed arguments suite_NAME,
# suite_DRIVER, suite_PROGRAM, suite_MPIEXEC and suite_ENV. The first wrapper gives the label.
function(_gpuio_wrapper_run name ranks filter label)
  string(REGEX MATCH "libgpuio-([a-z0-9]+)" first "${wrappers}")
  set(library ${CMAKE_MATCH_1})
  set(spies test/fakes/preload/.libs/libyield.so test/fakes/preload/.libs/libfile_spy.so)
  if(filter MATCHES Sweep)
    list(APPEND spies test/fakes/preload/.libs/libnth_fault.so)
  endif()
  gpuio_add_test(NAME ${suite_NAME}.${name} DRIVER ${suite_DRIVER} RANKS ${ranks}
    PRELOAD src/.libs/libgpuio.so ${wrappers} ${spies}
    ENV ${suite_ENV} ${ARGN} LABELS ${library} ${label}
    COMMAND "${suite_PROGRAM}" --gtest_filter=${filter})
  if(DEFINED suite_MPIEXEC)
    set_tests_properties("${GPUIO_TEST_PREFIX}${suite_NAME}.${name}" PROPERTIES
      ENVIRONMENT "MPIEXEC=${suite_MPIEXEC}")
  endif()
endfunction()
