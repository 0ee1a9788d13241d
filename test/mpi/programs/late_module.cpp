// For late_loader: a device round trip in a process that never calls MPI_Init or MPI_Finalize
// by those names, loads its GPU driver after its first MPI-IO call, and uses only the _c forms
// where the MPI has them.
#include "mpi/harness/calls.h"
#include "mpi/harness/exit_status.h"
#include "mpi/harness/file.h"
#include "mpi/harness/world.h"

namespace suite {
namespace {

int round_trip() {
  constexpr int kBytes = 100'000;
  const std::string form = MPI_VERSION >= 4 ? "_c" : "";
  const Bytes data = noise(kBytes, 1 + rank());
  const MPI_Offset offset = MPI_Offset{kBytes} * rank();
  const Scratch scratch;
  File file(scratch);
  Bytes zeros(kBytes);
  SUITE_MPI(
      perform(call_named("write_at" + form), {file, offset, zeros.data(), kBytes, MPI_BYTE}).error);

  if (on_any_rank(!find_gpu())) return status_without_gpu();
  const auto source = buffer_holding(data);
  const auto destination = buffer_holding(zeros);
  SUITE_MPI(
      perform(call_named("write_at_all" + form), {file, offset, source->data(), kBytes, MPI_BYTE})
          .error);
  SUITE_MPI(MPI_File_sync(file));
  SUITE_MPI(
      perform(call_named("iread_at" + form), {file, offset, destination->data(), kBytes, MPI_BYTE})
          .error);
  file.close();
  const std::string wrong =
      difference(scratch.read(offset, kBytes), data) + difference(contents(*destination), data);
  std::printf("rank %d: %s\n", rank(), wrong.empty() ? "file and buffer are right" : wrong.c_str());
  return wrong.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace suite

extern "C" int late_module_main() {
  PMPI_Init(nullptr, nullptr);
  const int status = suite::round_trip();
  PMPI_Finalize();
  return status;
}
