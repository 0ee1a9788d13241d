gpuio_add_test(NAME unit RANKS 1 LABELS unit
  ENV "TEST_SETTINGS_MANUAL=${GPUIO_SOURCE_DIR}/docs/settings.md" COMMAND test/unit/unit_test)
