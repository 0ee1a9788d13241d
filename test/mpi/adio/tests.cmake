gpuio_add_test(NAME adio.core_imports LABELS adio
  COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/adio/core_imports.sh")

# gpuio_add_graft_tests(<an MPICH source tree without the driver>)
function(gpuio_add_graft_tests source)
  foreach(case twice other_release empty_folder old_version missing_place)
    gpuio_add_test(NAME adio.graft.${case} LABELS adio
      COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/adio/graft.sh" "${source}" ${case})
  endforeach()
endfunction()

# gpuio_grafted_environment(<variable> <the prefix of scripts/build-mpich> <driver>)
#
# The ENV that puts a program of this build on that MPICH's library.
function(gpuio_grafted_environment variable prefix driver)
  set(folders "${prefix}/lib" $ENV{LD_LIBRARY_PATH})
  # This setting replaces the one with which launch selects a CUDA or HIP driver.
  if(driver MATCHES "^(cuda|hip)")
    list(INSERT folders 0 "${GPUIO_BUILD_DIR}/test/fakes/drivers/${driver}/.libs")
  endif()
  list(JOIN folders ":" folders)
  # libyield does nothing without UCX.
  set(${variable} "LD_LIBRARY_PATH=${folders}" MPIR_CVAR_POLLS_BEFORE_YIELD=1 PARENT_SCOPE)
endfunction()

# gpuio_add_driver_tests(<the prefix of scripts/build-mpich>)
#
# The driver's own tests and the MPI suite, with this build's programs on that MPICH's library.
function(gpuio_add_driver_tests prefix)
  foreach(driver cuda ze)
    foreach(case enable prefix no_core with_preload bounded_shared bounded_atomic)
      gpuio_add_test(NAME adio.${case}.${driver} DRIVER ${driver} PROCESSORS 2 LABELS adio
        COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/adio/driver.sh" "${prefix}" ${case})
    endforeach()

    gpuio_grafted_environment(environment "${prefix}" ${driver})
    gpuio_add_mpi_suite(NAME mpi.${driver} DRIVER ${driver} ENV ${environment})
    if(NOT GPUIO_HAVE_GTEST)
      continue()
    endif()

    if(GPUIO_HAVE_HDF5)
      gpuio_add_test(NAME hdf5.${driver} DRIVER ${driver} RANKS 2 LABELS hdf5
        PRELOAD src/.libs/libgpuio-hdf5.so ENV ${environment} GPUIO_HDF5_WINDOW=4096
        COMMAND test/formats/hdf5/suite "--gtest_filter=Datasets.*:Calls.*:Errors.*")
    endif()

    # ROMIO takes its lock only under MPI_THREAD_MULTIPLE.
    gpuio_add_test(NAME mpi.${driver}.random.threads DRIVER ${driver} RANKS 2 TIMEOUT 300 LABELS mpi
      PRELOAD test/fakes/preload/.libs/libfile_spy.so ENV ${environment} TEST_SEED=60000
      COMMAND test/mpi/suite "--gtest_filter=Random.Calls*" --threads)
    # These are the slowest, and explore the core, which the preload's runs of them share.
    set(shared random.long random.5_ranks random.8_ranks kernel.everywhere)
    if(driver STREQUAL cuda)
      list(APPEND shared large cycles.long random.histories.10_ranks random.histories.10_nodes)
    endif()
    foreach(run IN LISTS shared)
      set_tests_properties("${GPUIO_TEST_PREFIX}mpi.${driver}.${run}" PROPERTIES DISABLED ON)
    endforeach()
  endforeach()

  gpuio_grafted_environment(environment "${prefix}" hip)
  gpuio_add_hip_selection(DRIVER hip ENV ${environment})
endfunction()
