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

inline int count_ranks(bool condition) {
  int count = condition;
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return count;
}

inline bool on_any_rank(bool condition) { return count_ranks(condition) > 0; }

// The lowest rank that shares memory with this one. Collective.
inline int leader_of_node() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int leader = rank();
  MPI_Bcast(&leader, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);
  return leader;
}

inline int nodes() { return count_ranks(leader_of_node() == rank()); }

inline bool has_threads() {
  int level = 0;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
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
