// What is transferred. A new workload is a function and a row in workloads.cpp.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/experiment.hpp"
#include "tools/bench/mpi.hpp"
#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

struct Piece {
  std::size_t offset;
  std::size_t bytes;
};

// The ranks' blocks take turns in the file.
struct View {
  std::size_t block = 0;  // In bytes.
  std::size_t displacement = 0;
  std::unique_ptr<Datatype> filetype;
};

// One rank's share: `calls` equal calls, which step through the buffer and through the file.
struct Job {
  std::string description;
  bool on_device = true;
  std::size_t calls = 1;
  // With a view, the one call is collective. Without, each rank has a region of the file.
  std::optional<View> view;

  // The rest describes one call.
  std::size_t extent = 0;  // Bytes of buffer, gaps included.
  std::size_t bytes = 0;   // Bytes of file.
  int count = 0;
  std::unique_ptr<Datatype> derived_type;  // If null, the type is MPI_DOUBLE.
  std::vector<Piece> pieces;               // The data in file order, worked out without the MPI.
  std::optional<tools::Box> box;           // Set if the pieces form one, which starts at the first.

  MPI_Datatype type() const { return derived_type ? derived_type->get() : MPI_DOUBLE; }
  std::size_t buffer_bytes() const { return calls * extent; }
  std::size_t file_bytes() const { return calls * bytes; }
  std::size_t region_start() const { return world_rank() * file_bytes(); }
  // Of the first call, as the MPI takes it.
  std::size_t offset() const { return view ? 0 : region_start(); }
  // Collective.
  void set_view(File& file) const {
    if (view) file.set_view(view->displacement, view->filetype->get());
  }
  // Makes all the calls, blocking.
  void transfer(File& file, Direction direction, std::byte* buffer) const {
    for (std::size_t call = 0; call < calls; ++call)
      file.transfer(direction, offset() + call * bytes, buffer + call * extent, count, type());
  }
};

// One call of `count` contiguous doubles.
Job doubles(std::size_t count);

struct Workload {
  std::string name;
  std::string summary;
  Job (*plan)(double scale);  // The bytes grow in proportion to `scale`.
  int least_ranks = 1;
  std::unique_ptr<Experiment> (*experiment)(const Experiment::Stage&) =
      nullptr;                                     // In place of `plan`.
  std::function<std::string()> why_not = nullptr;  // Empty if it can run here.
  bool by_default = true;
  bool reads = true;
};

const std::vector<Workload>& workloads();

}  // namespace gpuio::bench
