// Hundreds of variables in scattered runs, stored as floats: an iput_varn each, and one wait.
#include <pnetcdf.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>

#include "pattern.h"

namespace {

void check(int status) {
  if (status == NC_NOERR) return;
  std::fprintf(stderr, "%s\n", ncmpi_strerror(status));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kVariables = 400;
  constexpr int kRuns = 16;
  const int edge = pattern_start(argc, argv);
  MPI_Offset run = std::max(1, edge * edge * edge / (kVariables * kRuns));
  const size_t count = run * kRuns;
  std::array<const double*, kVariables> variables{};
  for (const double*& variable : variables) variable = device_array(count);
  std::array<MPI_Offset, kRuns> firsts{};
  std::array<MPI_Offset*, kRuns> starts{};
  std::array<MPI_Offset*, kRuns> counts{};
  for (int i = 0; i < kRuns; ++i) {
    firsts[i] = run * (i * all_ranks() + this_rank());
    starts[i] = &firsts[i];
    counts[i] = &run;
  }

  const char* path = nullptr;
  for (int through_host = 0; pattern_next(&path, &through_host);) {
    int file = 0;
    int columns = 0;
    check(ncmpi_create(MPI_COMM_WORLD, path, NC_64BIT_DATA, MPI_INFO_NULL, &file));
    check(ncmpi_def_dim(file, "columns", run * kRuns * all_ranks(), &columns));
    for (int i = 0, id = 0; i < kVariables; ++i)
      check(ncmpi_def_var(file, ('v' + std::to_string(i)).c_str(), NC_FLOAT, 1, &columns, &id));
    check(ncmpi_enddef(file));
    for (int i = 0; i < kVariables; ++i) {
      const double* data = variables[i];
      if (through_host) {
        auto* host = static_cast<double*>(pinned_buffer(kVariables * count * sizeof(double)));
        copy_to_host(host + i * count, data, count);
        data = host + i * count;
      }
      check(ncmpi_iput_varn_double(file, i, kRuns, starts.data(), counts.data(), data, nullptr));
    }
    check(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr));
    check(ncmpi_close(file));
  }
}
