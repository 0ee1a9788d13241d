#include <pnetcdf.h>

#include <array>

#include "tools/bench/checkpoint.hpp"

namespace gpuio::bench {
namespace {

void must(int status) {
  if (status != NC_NOERR)
    throw std::runtime_error(std::string("PnetCDF: ") + ncmpi_strerror(status));
}

class PnetcdfCheckpoint final : public Checkpoint {
 public:
  explicit PnetcdfCheckpoint(const Stage& stage) : Checkpoint(stage, "PnetCDF") {
    must(with_hints(stage.hints, [&](MPI_Info info) {
      return ncmpi_create(MPI_COMM_WORLD, stage.path.c_str(), NC_64BIT_DATA, info, &file_);
    }));
    for (std::size_t i = 0; has(kBatch) && i < variables(); ++i) define({length_of(i) * ranks_});
    if (!has(kBatch)) define({edge_ * ranks_, edge_, edge_});
    must(ncmpi_enddef(file_));
    const auto three = [](std::size_t size) { return std::vector(3, static_cast<int>(size)); };
    MPI_Type_create_subarray(3, three(side_).data(), three(edge_).data(), three(ghosts_).data(),
                             MPI_ORDER_C, MPI_DOUBLE, &inside_);
    MPI_Type_commit(&inside_);
  }

  ~PnetcdfCheckpoint() override {
    MPI_Type_free(&inside_);
    // Closing is collective: a rank that has failed would wait for peers that are elsewhere.
    if (std::uncaught_exceptions() == 0) ncmpi_close(file_);
  }

 private:
  void define(const std::vector<std::size_t>& shape) {
    const auto name = [&] { return 'n' + std::to_string(names_++); };
    std::vector<int> ids(shape.size());
    for (std::size_t d = 0; d < shape.size(); ++d)
      must(ncmpi_def_dim(file_, name().c_str(), static_cast<MPI_Offset>(shape[d]), &ids[d]));
    int id = 0;
    must(ncmpi_def_var(file_, name().c_str(), NC_FLOAT, static_cast<int>(ids.size()), ids.data(),
                       &id));
  }

  void call(Direction direction, double* data) override {
    const bool writes = direction == Direction::kWrite;
    const auto rank = static_cast<MPI_Offset>(rank_);
    if (!has(kBatch)) {
      const auto edge = static_cast<MPI_Offset>(edge_);
      const std::array<MPI_Offset, 3> start{edge * rank, 0, 0}, count{edge, edge, edge};
      return must(writes
                      ? ncmpi_put_vara_all(file_, 0, start.data(), count.data(), data, 1, inside_)
                      : ncmpi_get_vara_all(file_, 0, start.data(), count.data(), data, 1, inside_));
    }
    for (int i = 0; i < static_cast<int>(variables()); ++i) {
      const auto count = static_cast<MPI_Offset>(length_of(i));
      const MPI_Offset start = count * rank;
      must(writes ? ncmpi_iput_vara_double(file_, i, &start, &count, data + start_of(i), nullptr)
                  : ncmpi_iget_vara_double(file_, i, &start, &count, data + start_of(i), nullptr));
    }
    must(ncmpi_wait_all(file_, NC_REQ_ALL, nullptr, nullptr));
  }

  int file_ = -1;
  int names_ = 0;
  MPI_Datatype inside_ = MPI_DATATYPE_NULL;
};

}  // namespace
}  // namespace gpuio::bench

gpuio::bench::Experiment* gpuio_bench_new(const gpuio::bench::Experiment::Stage& stage) {
  return new gpuio::bench::PnetcdfCheckpoint(stage);
}
