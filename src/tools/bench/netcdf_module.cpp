// netCDF has no selection in memory, and so no ghost cells. A serial one gives each rank a file.
#include <netcdf.h>
#include <netcdf_meta.h>
#if NC_HAS_PARALLEL4
#include <netcdf_par.h>
#endif

#include <array>
#include <cstdio>

#include "tools/bench/checkpoint.hpp"
#include "tools/bench/compressed.hpp"

namespace gpuio::bench {
namespace {

constexpr bool kParallel = NC_HAS_PARALLEL4 != 0;

void must(int status) {
  if (status != NC_NOERR) throw std::runtime_error(std::string("netCDF: ") + nc_strerror(status));
}

class NetcdfCheckpoint final : public Checkpoint {
 public:
  explicit NetcdfCheckpoint(const Stage& stage)
      : Checkpoint(stage, kParallel ? "netCDF-4" : "netCDF-4, a file for each rank",
                   kNoGhosts | (kParallel ? 0U : unsigned{kIndependent})) {
#if NC_HAS_PARALLEL4
    must(with_hints(stage.hints, [&](MPI_Info info) {
      return nc_create_par(stage.path.c_str(), NC_NETCDF4, MPI_COMM_WORLD, info, &file_);
    }));
#else
    const std::string path = stage.path + '.' + std::to_string(rank_);
    must(nc_create(path.c_str(), NC_NETCDF4 | NC_NOCLOBBER, &file_));
    std::remove(path.c_str());
#endif
    int slabs = 0;
    int edge = 0;
    must(nc_def_dim(file_, "slabs", edge_ * (kParallel ? ranks_ : 1), &slabs));
    must(nc_def_dim(file_, "edge", edge_, &edge));
    must(nc_def_var(file_, "field", NC_FLOAT, 3, std::array{slabs, edge, edge}.data(), &field_));
    must(nc_def_var_fill(file_, field_, 1, nullptr));
#if NC_HAS_PARALLEL4
    must(nc_var_par_access(file_, field_, NC_COLLECTIVE));
#endif
  }

  // Closing is collective: a rank that has failed would wait for peers that are elsewhere.
  ~NetcdfCheckpoint() override {
    if (std::uncaught_exceptions() == 0) nc_close(file_);
  }

 private:
  void call(Direction direction, double* data) override {
    const std::array<std::size_t, 3> start{kParallel ? edge_ * rank_ : 0, 0, 0};
    const std::array count{edge_, edge_, edge_};
    must(direction == Direction::kWrite
             ? nc_put_vara_double(file_, field_, start.data(), count.data(), data)
             : nc_get_vara_double(file_, field_, start.data(), count.data(), data));
  }

  int file_ = -1;
  int field_ = -1;
};

// netCDF's calls of HDF5 cannot be led past the wrapper, so gpuio compresses for both methods. The
// stock library's time is that of a run with GPUIO_COMPRESS=false.
class NetcdfField final : public CompressedField {
 public:
  explicit NetcdfField(const Stage& stage) : CompressedField(stage, "netCDF-4", false) {}

 private:
  void access(Direction direction, std::byte* data, bool /*stock*/) override {
    int file = -1;
    int field = 0;
    auto* floats = reinterpret_cast<float*>(data);
    if (direction == Direction::kRead) {
      must(nc_open(path_.c_str(), NC_NOWRITE, &file));
      must(nc_get_var_float(file, field, floats));
    } else {
      int edge = 0;
      must(nc_create(path_.c_str(), NC_NETCDF4, &file));
      must(nc_def_dim(file, "edge", edge_, &edge));
      must(nc_def_var(file, "field", NC_FLOAT, 3, std::array{edge, edge, edge}.data(), &field));
      must(nc_def_var_chunking(file, field, NC_CHUNKED, std::array{chunk_, chunk_, chunk_}.data()));
      must(nc_def_var_deflate(file, field, 1, 1, kind_.level));
      must(nc_put_var_float(file, field, floats));
    }
    must(nc_close(file));
  }
};

}  // namespace
}  // namespace gpuio::bench

gpuio::bench::Experiment* gpuio_bench_new(const gpuio::bench::Experiment::Stage& stage) {
  if (gpuio::bench::CompressedField::runs(stage.workload))
    return new gpuio::bench::NetcdfField(stage);
  return new gpuio::bench::NetcdfCheckpoint(stage);
}
