if(GPUIO_HAVE_GTEST)
  gpuio_add_test(NAME drivers.cuda DRIVER cuda TIMEOUT 60
    ENV "SOFTGPU_OLD_CUDA=${GPUIO_BUILD_DIR}/test/fakes/drivers/cuda11/.libs/libcuda.so.1"
    COMMAND test/fakes/drivers/cuda_driver_test)
  gpuio_add_test(NAME drivers.hip DRIVER hip TIMEOUT 60 ENV TEST_ROCM=6
    COMMAND test/fakes/drivers/hip_driver_test)
  foreach(rocm 5 7)
    gpuio_add_test(NAME drivers.hip${rocm} DRIVER hip${rocm} TIMEOUT 60 ENV TEST_ROCM=${rocm}
      COMMAND test/fakes/drivers/hip_driver_test)
  endforeach()
  gpuio_add_test(NAME drivers.ze DRIVER ze TIMEOUT 60 COMMAND test/fakes/drivers/ze_driver_test)
  gpuio_add_test(NAME drivers.ze.intercept DRIVER ze TIMEOUT 60
    ENV ZE_ENABLE_LOADER_INTERCEPT=1 COMMAND test/fakes/drivers/ze_driver_test)
  gpuio_add_test(NAME drivers.ze.strict_contexts DRIVER ze TIMEOUT 60
    ENV SOFTGPU_ZE_STRICT_CONTEXTS=1 COMMAND test/fakes/drivers/ze_driver_test)
endif()

# The examples link the installed runtime, so they take the software one of the same version.
foreach(example reproducer checkpoint)
  gpuio_add_test(NAME examples.${example}.preload.hip PROCESSORS 2 LABELS examples hip
    COMMAND "${GPUIO_SOURCE_DIR}/test/fakes/drivers/hip/example" ${example})
endforeach()
