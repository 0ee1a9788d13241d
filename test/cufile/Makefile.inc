EXTRA_DIST += test/cufile/tests.cmake
