gpuio_add_test(NAME kernel.ptx_is_current LABELS kernel
  COMMAND "${GPUIO_SOURCE_DIR}/scripts/make-ptx" --check)
gpuio_add_test(NAME kernel.ptx_assembles LABELS kernel
  COMMAND "${GPUIO_SOURCE_DIR}/test/kernel/assemble")
if(GPUIO_HAVE_GTEST)
  gpuio_add_test(NAME kernel.indexing LABELS kernel COMMAND test/kernel/kernel_test)
else()
  gpuio_add_test(NAME kernel.indexing LABELS kernel
    COMMAND sh -c "echo 'skipped: built without GoogleTest' && exit 77")
endif()
