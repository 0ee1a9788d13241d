// Answers MPICH's questions about GPU support.
//
//   TEST_MPI_SUPPORTS=cuda|ze|hip   the one vendor for which the answer is yes
//   TEST_MPI_GENERAL_QUERY=1        offer only MPIX_GPU_query_support
//   TEST_MPI_ROCM_QUERY=1           answer for HIP only as Open MPI does
#include <cstdlib>
#include <cstring>

namespace {

// MPICH's MPIX_GPU_SUPPORT_CUDA, MPIX_GPU_SUPPORT_ZE and MPIX_GPU_SUPPORT_HIP.
constexpr int kCuda = 0;
constexpr int kLevelZero = 1;
constexpr int kHip = 2;

int supports(const char* vendor) {
  const char* supported = std::getenv("TEST_MPI_SUPPORTS");
  return supported && std::strcmp(supported, vendor) == 0;
}

bool as_open_mpi() { return std::getenv("TEST_MPI_ROCM_QUERY") != nullptr; }

using Query = int (*)();

Query unless_hidden(Query query) { return std::getenv("TEST_MPI_GENERAL_QUERY") ? nullptr : query; }

}  // namespace

extern "C" {

// When a resolver gives null, so does dlsym: the only way to hide the MPI's own definition.
Query resolve_cuda_query() {
  return unless_hidden([] { return supports("cuda"); });
}

Query resolve_ze_query() {
  return unless_hidden([] { return supports("ze"); });
}

Query resolve_hip_query() {
  return as_open_mpi() ? nullptr : unless_hidden([] { return supports("hip"); });
}

Query resolve_rocm_query() {
  return as_open_mpi() ? unless_hidden([] { return supports("hip"); }) : nullptr;
}

int MPIX_Query_hip_support() __attribute__((ifunc("resolve_hip_query")));
int MPIX_Query_rocm_support() __attribute__((ifunc("resolve_rocm_query")));
int MPIX_Query_cuda_support() __attribute__((ifunc("resolve_cuda_query")));
int MPIX_Query_ze_support() __attribute__((ifunc("resolve_ze_query")));

int MPIX_GPU_query_support(int kind, int* supported) {
  *supported = (kind == kCuda && supports("cuda")) || (kind == kLevelZero && supports("ze")) ||
               (kind == kHip && !as_open_mpi() && supports("hip"));
  return 0;
}
}
