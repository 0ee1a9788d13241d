gpuio_add_test(NAME fuzz.datatype RANKS 1 LABELS fuzz ENV TEST_CASES=2000 COMMAND test/unit/fuzz/datatype)
gpuio_add_test(NAME fuzz.layout LABELS fuzz ENV TEST_CASES=3000 COMMAND test/unit/fuzz/layout)
gpuio_add_test(NAME fuzz.settings LABELS fuzz ENV TEST_CASES=3000 COMMAND test/unit/fuzz/settings)
if(GPUIO_HAVE_DEFLATE)
  gpuio_add_test(NAME fuzz.chunk LABELS fuzz ENV TEST_CASES=3000 COMMAND test/unit/fuzz/chunk)
else()
  gpuio_add_test(NAME fuzz.chunk LABELS fuzz
    COMMAND sh -c "echo 'skipped: needs zlib and libdeflate' && exit 77")
endif()
