# Included by gpuio_add_mpi_suite, whose variables it uses. These tests mount the model of a striped
# file system, which comes last so that the spies still see who is calling.
set(striped PRELOAD ${preloads} test/preload/.libs/libstriped_fs.so)
list(APPEND claimed "StripedModel.*")

if(suite_DRIVER STREQUAL cuda AND DEFINED suite_PRELOAD)
  _gpuio_mpi_run(parallel.model 2 "StripedModel.*" NODES 2 ${striped})
endif()
