#include "tools/bench/workloads.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "tools/bench/fast_paths.hpp"
#include "tools/bench/float32.hpp"
#include "tools/bench/libraries.hpp"
#include "tools/bench/overlap.hpp"
#include "tools/bench/write_behind.hpp"
#include "tools/narrow.hpp"

namespace gpuio::bench {
namespace {

using tools::narrow;

constexpr std::size_t kDouble = sizeof(double);
constexpr std::size_t kMebi = std::size_t{1} << 20;

std::size_t scaled(std::size_t number, double scale) {
  return std::max<std::size_t>(1, std::llround(static_cast<double>(number) * scale));
}

Job one_element_of(MPI_Datatype type, std::size_t extent, std::vector<Piece> pieces) {
  Job job;
  job.extent = extent;
  for (const Piece& piece : pieces) job.bytes += piece.bytes;
  job.count = 1;
  job.derived_type = std::make_unique<Datatype>(type);
  job.pieces = std::move(pieces);
  return job;
}

Job boxed(MPI_Datatype type, std::size_t extent, std::size_t start, const tools::Box& box) {
  std::vector<Piece> rows;
  rows.reserve(box.slices * box.rows);
  for (std::size_t slice = 0; slice < box.slices; ++slice) {
    for (std::size_t row = 0; row < box.rows; ++row) {
      rows.push_back({start + slice * box.slice_pitch + row * box.row_pitch, box.width});
    }
  }
  Job job = one_element_of(type, extent, std::move(rows));
  job.box = box;
  return job;
}

Job contiguous(double scale) {
  Job job = doubles(scaled(256 * kMebi / kDouble, scale));
  job.description = "one contiguous buffer";
  return job;
}

Job ghost_cells(double scale) {
  constexpr std::size_t kGhosts = 2;
  const std::size_t inner = scaled(192, std::cbrt(scale));
  const std::size_t outer = inner + 2 * kGhosts;
  const auto cube = [](std::size_t side) {
    return std::array{narrow<int>(side), narrow<int>(side), narrow<int>(side)};
  };
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(3, cube(outer).data(), cube(inner).data(), cube(kGhosts).data(),
                           MPI_ORDER_C, MPI_DOUBLE, &type);

  const std::size_t row = outer * kDouble;
  const std::size_t slice = outer * row;
  Job job = boxed(type, outer * slice, kGhosts * (slice + row + kDouble),
                  {inner * kDouble, inner, inner, row, slice});
  job.description = "the " + std::to_string(inner) + "^3 interior of an array of doubles with " +
                    std::to_string(kGhosts) + " ghost cells";
  return job;
}

Job small_device_calls(double scale) {
  Job job = doubles(4096 / kDouble);
  job.calls = scaled(8192, scale);
  job.description = std::to_string(job.calls) + " calls of 4 KiB on device memory";
  return job;
}

Job small_host_calls(double scale) {
  Job job = small_device_calls(scale);
  job.on_device = false;
  job.description = std::to_string(job.calls) + " calls of 4 KiB on host memory";
  return job;
}

Job struct_field(double scale) {
  constexpr std::size_t kStruct = 32;
  const std::size_t count = scaled(2 * kMebi, scale);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(narrow<int>(count), 1, kStruct, MPI_DOUBLE, &type);
  Job job = boxed(type, count * kStruct, 0, {kDouble, count, 1, kStruct, count * kStruct});
  job.description = "one double of each of " + std::to_string(count) + " structs of 32 bytes";
  return job;
}

Job scattered(double scale) {
  std::vector<int> indices(scaled(200000, scale));
  std::vector<Piece> pieces;
  pieces.reserve(indices.size());
  std::minstd_rand random;  // The same layout in every run.
  std::size_t next = 0;
  for (int& index : indices) {
    index = narrow<int>(next);
    pieces.push_back({next * kDouble, kDouble});
    next += 2 + random() % 13;
  }
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(narrow<int>(indices.size()), 1, indices.data(), MPI_DOUBLE, &type);
  Job job = one_element_of(type, next * kDouble, std::move(pieces));
  job.description = std::to_string(indices.size()) + " doubles at irregular places, one in eight";
  return job;
}

Job interleaved(std::size_t block, std::size_t bytes, double scale) {
  const std::size_t blocks = scaled(bytes / block, scale);
  Job job = doubles(blocks * block / kDouble);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(narrow<int>(blocks), narrow<int>(block / kDouble),
                  narrow<int>(world_size() * block / kDouble), MPI_DOUBLE, &type);
  job.view = View{block, world_rank() * block, std::make_unique<Datatype>(type)};
  job.description = "collective, the ranks' blocks of " + std::to_string(block) + " bytes in turn";
  return job;
}

Job interleaved_64(double scale) { return interleaved(64, 32 * kMebi, scale); }
Job interleaved_4k(double scale) { return interleaved(4096, 128 * kMebi, scale); }

Job ghost_split(double scale) {
  Job job = ghost_cells(scale);
  const std::size_t inner = job.box->rows;
  const int side = narrow<int>(inner);
  const std::array whole{side, side, narrow<int>(inner * world_size())};
  const std::array part{side, side, side};
  const std::array start{0, 0, side * world_rank()};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(3, whole.data(), part.data(), start.data(), MPI_ORDER_C, MPI_DOUBLE,
                           &type);
  job.view = View{job.box->width, 0, std::make_unique<Datatype>(type)};
  job.description = "collective, " + job.description + ", split along the fastest axis";
  return job;
}

Workload library(const char* name, const char* summary, bool by_default = false) {
  const auto why_not = [name] { return why_not_in_library(name); };
  return {name, summary, nullptr, by_default ? 2 : 1, library_experiment, why_not, by_default};
}

Workload when_named(const char* name, const char* summary,
                    std::unique_ptr<Experiment> (*experiment)(const Experiment::Stage&),
                    int least_ranks = 1) {
  return {name, summary, nullptr, least_ranks, experiment, nullptr, false};
}

Workload writes_only(Workload workload) {
  workload.reads = false;
  return workload;
}

template <auto experiment, Job (*plan)(double)>
std::unique_ptr<Experiment> on_job(const Experiment::Stage& stage) {
  return experiment(stage, plan(stage.scale));
}

}  // namespace

Job doubles(std::size_t count) {
  Job job;
  job.extent = job.bytes = count * kDouble;
  job.count = narrow<int>(count);
  job.pieces = {{0, job.bytes}};
  return job;
}

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> table = {
      {"contiguous", "256 MiB in one call", contiguous},
      {"ghost", "a 192^3 interior of doubles, 2 ghost cells", ghost_cells},
      {"small-device", "4 KiB calls on device memory", small_device_calls},
      {"small-host", "4 KiB calls on host memory", small_host_calls},
      {"struct-field", "one double of each 32-byte struct", struct_field},
      {"scattered", "200,000 irregularly scattered doubles", scattered},
      {"interleaved-64", "collective, 32 MiB in 64-byte blocks; from 2 ranks", interleaved_64, 2},
      {"interleaved-4k", "collective, 128 MiB in 4 KiB blocks; from 2 ranks", interleaved_4k, 2},
      {"ghost-split", "collective, ghost split along the fastest axis; from 2 ranks", ghost_split,
       2},
      when_named("overlap", "512 MiB, nonblocking: the time inside MPI", overlap_experiment),
      when_named("overlap-4k", "interleaved-4k, nonblocking and split; from 2 ranks",
                 on_job<collective_overlap, interleaved_4k>, 2),
      when_named("overlap-ghost-split", "ghost-split, nonblocking and split; from 2 ranks",
                 on_job<collective_overlap, ghost_split>, 2),
      writes_only(when_named("stall", "contiguous with write-behind: the time inside the call",
                             on_job<stall_experiment, contiguous>)),
      writes_only(when_named("stall-ghost-split", "the same of ghost-split; from 2 ranks",
                             on_job<stall_experiment, ghost_split>, 2)),
      writes_only(when_named("stall-4k", "the same of interleaved-4k; from 2 ranks",
                             on_job<stall_experiment, interleaved_4k>, 2)),
      writes_only(when_named("small-behind",
                             "small-device with write-behind, from the open to the close",
                             on_job<merging_experiment, small_device_calls>)),
      when_named("direct", "512 MiB to the disk: gpuio_direct, the page cache, fio",
                 direct_experiment),
      when_named("direct-new", "the same, writing to an empty file", direct_new_file_experiment),
      when_named("cufile", "direct, with gpuio_cufile first", cufile_experiment),
      when_named("kernel-field", "struct-field with gpuio_kernel on, off and auto",
                 on_job<kernel_experiment, struct_field>),
      when_named("kernel-scattered", "scattered with gpuio_kernel on, off and auto",
                 on_job<kernel_experiment, scattered>),
      when_named("float32", "256^3 doubles with ghost cells, stored as floats", float32_experiment),
      library("hdf5-checkpoint",
              "256^3 doubles, ghost cells, split along the fastest axis; from 2 ranks", true),
      library("hdf5-slabs", "the same, split along the slowest axis"),
      library("hdf5-no-ghosts", "hdf5-slabs without ghost cells"),
      library("hdf5-independent", "hdf5-slabs in independent calls"),
      library("hdf5-chunked", "hdf5-slabs in chunks of 64^3"),
      library("hdf5-float", "hdf5-slabs stored as floats"),
      library("hdf5-deflate", "hdf5-chunked, compressed"),
      library("hdf5-rough", "256^3 noisy floats, shuffled and deflated at level 1 in 1 MiB chunks"),
      library("hdf5-rough-5", "hdf5-rough at level 5"),
      library("hdf5-rough-16k", "hdf5-rough in chunks of 16 KiB"),
      library("hdf5-rough-64m", "hdf5-rough in one chunk"),
      library("hdf5-masked", "hdf5-rough-5 of a masked and rounded field"),
      library("netcdf-rough", "hdf5-rough through netCDF-4, in a file for each rank"),
      library("hdf5-batch",
              "400 variables of 2,500 doubles, stored as floats; one call from HDF5 1.14"),
      library("pnetcdf-float", "hdf5-float through PnetCDF"),
      library("pnetcdf-batch", "hdf5-batch through PnetCDF, with one wait"),
      library("netcdf-float", "hdf5-float through netCDF-4, without ghost cells"),
  };
  return table;
}

}  // namespace gpuio::bench
