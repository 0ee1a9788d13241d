EXTRA_DIST += test/mpi/romio/tests.cmake test/mpi/romio/programs.mk test/mpi/romio/programs.txt \
  test/mpi/romio/run.sh
