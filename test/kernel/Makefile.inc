EXTRA_DIST += test/kernel/tests.cmake
