// Small facts and agreements over MPI_COMM_WORLD.
#ifndef GPUIO_TEST_MPI_HARNESS_WORLD_H_
#define GPUIO_TEST_MPI_HARNESS_WORLD_H_

#include <mpi.h>

#include <stdexcept>
#include <string>

namespace suite {

inline int rank() {
  int value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &value);
  return value;
}

inline int ranks() {
  int value = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &value);
  return value;
}

inline void barrier() { MPI_Barrier(MPI_COMM_WORLD); }

inline bool on_any_rank(bool condition) {
  int value = condition;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
  return value != 0;
}

inline int error_class(int code) {
  int value = 0;
  MPI_Error_class(code, &value);
  return value;
}

inline std::string error_string(int code) {
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  return text;
}

inline void check_mpi(int code, const char* call) {
  if (code != MPI_SUCCESS) throw std::runtime_error(call + (": " + error_string(code)));
}

}  // namespace suite

// For calls that set a test up. The exception ends the job, since the peers cannot follow it.
#define SUITE_MPI(call) ::suite::check_mpi(call, #call)

#endif  // GPUIO_TEST_MPI_HARNESS_WORLD_H_
