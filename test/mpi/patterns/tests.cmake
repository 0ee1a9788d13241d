set(driver ze)
if(GPUIO_HAVE_CUDA)
  set(driver cuda)
endif()
foreach(pattern subarrays fields sections big_endian serial_hdf5 deflated_hdf5 many_variables
    pencils mesh_blocks vtk_floats elements)
  gpuio_add_test(NAME patterns.${pattern} DRIVER ${driver} PROCESSORS 2 LABELS examples
    COMMAND "${GPUIO_SOURCE_DIR}/test/mpi/patterns/same_file.sh" ${pattern})
endforeach()
