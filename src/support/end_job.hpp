// Ends every rank, without losing the message that says why.
#pragma once

#include <mpi.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <thread>

namespace gpuio {

// Gives the reader of a pipe a second to take what is in it. It allocates nothing.
inline void wait_until_read(int descriptor) {
  for (int tries = 0, unread = 0; tries < 1000; ++tries) {
    if (ioctl(descriptor, FIONREAD, &unread) != 0 || unread == 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// MPICH's launcher drops the output that it has not read when it hears of an abort.
inline void end_job(int status) {
  std::fflush(stdout);
  wait_until_read(STDOUT_FILENO);
  wait_until_read(STDERR_FILENO);
  PMPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace gpuio
