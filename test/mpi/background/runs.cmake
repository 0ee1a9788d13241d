# Included by gpuio_add_mpi_suite, whose variables it uses.
_gpuio_mpi_run(background 2 "Background.*:Foreground.*" PRELOAD ${with_api})
_gpuio_mpi_run(background.threads 1 "BackgroundThreads.*" OPTIONS --threads)
_gpuio_mpi_run(stream_order 2 "StreamOrder.*" PRELOAD ${with_api})
if(suite_DRIVER STREQUAL ze)
  _gpuio_mpi_run(own_context 1 "OwnContext.*" PRELOAD ${with_api} ENV SOFTGPU_ZE_STRICT_CONTEXTS=1)
endif()
list(APPEND claimed "OwnContext.*")
foreach(ending finalize exit)
  gpuio_add_test(NAME ${suite_NAME}.background.${ending} DRIVER ${suite_DRIVER} PRELOAD ${preloads}
    ENV ${suite_ENV} LABELS mpi ${suite_LABELS} COMMAND test/mpi/background/abandon ${ending})
endforeach()
