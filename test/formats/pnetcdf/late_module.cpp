// For late_loader: PnetCDF arrives with RTLD_LOCAL, where RTLD_NEXT does not find it.
#include <pnetcdf.h>

#include <cstdlib>

#include "mpi/harness/exit_status.h"
#include "mpi/harness/file.h"

namespace suite {
namespace {

int write_one_short() {
  if (!find_gpu()) return status_without_gpu();
  const Scratch scratch;
  const short value = 0x0102;
  const auto buffer = allocate(Memory::kDevice, sizeof value);
  buffer->upload(0, &value, sizeof value);
  int file = 0;
  int variable = 0;
  MPI_Offset offset = 0;
  const bool failed =
      ncmpi_create(MPI_COMM_WORLD, scratch.path().c_str(), NC_CLOBBER, MPI_INFO_NULL, &file) ||
      ncmpi_def_var(file, "v", NC_INT, 0, nullptr, &variable) || ncmpi_enddef(file) ||
      ncmpi_put_var_short_all(file, variable, reinterpret_cast<short*>(buffer->data())) ||
      ncmpi_inq_varoffset(file, variable, &offset) || ncmpi_close(file);
  return !failed && scratch.read(offset, 4) == Bytes{0, 0, 1, 2} ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace suite

extern "C" int late_module_main() {
  MPI_Init(nullptr, nullptr);
  const int status = suite::write_one_short();
  MPI_Finalize();
  return status;
}
