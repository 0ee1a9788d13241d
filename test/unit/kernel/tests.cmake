gpuio_add_test(NAME kernel.outputs_are_current LABELS kernel
  COMMAND "${GPUIO_SOURCE_DIR}/scripts/make-kernel" --check)
gpuio_add_test(NAME kernel.ptx_assembles LABELS kernel
  COMMAND "${GPUIO_SOURCE_DIR}/test/unit/kernel/assemble")
if(GPUIO_HAVE_GTEST)
  gpuio_add_test(NAME kernel.float32_without_a_gpu RANKS 1 PRELOAD src/.libs/libgpuio.so LABELS kernel
    COMMAND test/mpi/kernel/float32_on_host)
  gpuio_add_test(NAME kernel.indexing LABELS kernel COMMAND test/unit/kernel/kernel_test)
  foreach(driver cuda ze hip)
    gpuio_add_test(NAME kernel.device.${driver} DRIVER ${driver} LABELS kernel ENV SOFTGPU_KERNELS=1
      COMMAND test/unit/kernel/device_test)
  endforeach()
  gpuio_add_test(NAME kernel.device.cuda11 DRIVER cuda LABELS kernel
    ENV "LD_LIBRARY_PATH=${GPUIO_BUILD_DIR}/test/fakes/drivers/cuda11/.libs"
    COMMAND test/unit/kernel/device_test --gtest_filter=*Fence*)
  gpuio_add_test(NAME kernel.device.ze.wrapped_handles DRIVER ze LABELS kernel
    ENV SOFTGPU_KERNELS=1 ZE_ENABLE_LOADER_INTERCEPT=1
    COMMAND test/unit/kernel/device_test --gtest_filter=*Mark*:*Converts*)
  gpuio_add_test(NAME kernel.device.ze.no_extensions DRIVER ze LABELS kernel
    ENV SOFTGPU_KERNELS=1 SOFTGPU_ZE_EXTENSIONS=0
    COMMAND test/unit/kernel/device_test --gtest_filter=*Mark*:*Converts*)
else()
  gpuio_add_test(NAME kernel.indexing LABELS kernel
    COMMAND sh -c "echo 'skipped: built without GoogleTest' && exit 77")
endif()
