gpuio_add_test(NAME unit RANKS 1 LABELS unit COMMAND test/unit/unit_test)
