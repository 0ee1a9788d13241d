set(here "${GPUIO_SOURCE_DIR}/test/packaging/install")

foreach(library libgpuio libgpuio-core libgpuio-hdf5 libgpuio-pnetcdf libgpuio-netcdf
    libgpuio-crash gpuio-bench-hdf5)
  gpuio_add_test(NAME install.symbols.${library} LABELS install
    COMMAND "${here}/symbols.sh" ${library})
endforeach()
gpuio_add_test(NAME install.tarball LABELS install TIMEOUT 300 COMMAND "${here}/tarball.sh")

set(driver ze)
if(GPUIO_HAVE_CUDA)
  set(driver cuda)
endif()
gpuio_add_test(NAME install.installed DRIVER ${driver} LABELS install TIMEOUT 300
  COMMAND "${here}/installed.sh")
gpuio_add_test(NAME install.cray DRIVER ze LABELS install slow TIMEOUT 300 COMMAND "${here}/cray.sh")
# While libtool relinks a library to install it, the build folder's copy is moved aside.
set_tests_properties("${GPUIO_TEST_PREFIX}install.installed" "${GPUIO_TEST_PREFIX}install.cray"
  PROPERTIES RUN_SERIAL ON)

gpuio_add_test(NAME install.bundle LABELS install slow PROCESSORS 2 TIMEOUT 600
  COMMAND "${here}/bundle.sh")
