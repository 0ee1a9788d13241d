EXTRA_DIST += test/romio/tests.cmake test/romio/programs.mk test/romio/programs.txt \
  test/romio/run.sh
