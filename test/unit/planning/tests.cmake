if(GPUIO_HAVE_GTEST)
  gpuio_add_test(NAME planning LABELS planning COMMAND test/unit/planning/planning_test)
else()
  gpuio_add_test(NAME planning LABELS planning
    COMMAND sh -c "echo 'skipped: built without GoogleTest' && exit 77")
endif()
