// An HDF5 checkpoint of a GPU's array: through gpuio, and by a pinned copy followed by H5Dwrite.
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>

#include "tools/bench/hdf5.hpp"

namespace gpuio::bench {
namespace {

using tools::Copy;
using Shape = std::array<hsize_t, 3>;

enum Trait : unsigned {
  kSlabs = 1,  // The ranks split the slowest axis, not the fastest.
  kNoGhosts = 2,
  kIndependent = 4,
  kToFloat = 8,
  kChunked = 16,
  kDeflate = 32,
};

unsigned traits_of(const std::string& workload) {
  const std::map<std::string, unsigned> table{{"hdf5-checkpoint", 0},
                                              {"hdf5-slabs", kSlabs},
                                              {"hdf5-no-ghosts", kSlabs | kNoGhosts},
                                              {"hdf5-independent", kSlabs | kIndependent},
                                              {"hdf5-chunked", kSlabs | kChunked},
                                              {"hdf5-float", kSlabs | kToFloat},
                                              {"hdf5-deflate", kSlabs | kChunked | kDeflate}};
  return table.at(workload);
}

template <class Result>
Result must(Result result) {
  if (result < 0) throw std::runtime_error("an HDF5 call failed");
  return result;
}

hsize_t world(int (*ask)(MPI_Comm, int*)) {
  int value = 0;
  ask(MPI_COMM_WORLD, &value);
  return value;
}

hid_t create_file(const Experiment::Stage& stage) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (const auto& [key, value] : stage.hints) MPI_Info_set(info, key.c_str(), value.c_str());
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, info);
  MPI_Info_free(&info);
  const hid_t file = H5Fcreate(stage.path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
  H5Pclose(access);
  return must(file);
}

class Checkpoint final : public Experiment {
 public:
  explicit Checkpoint(const Stage& stage)
      : gpu_(stage.gpu),
        traits_(traits_of(stage.workload)),
        edge_(std::max(1LL, std::llround(256 * std::cbrt(stage.scale)))),
        file_(create_file(stage)) {
    Shape whole{edge_, edge_, edge_};
    Shape start{};
    const int axis = has(kSlabs) ? 0 : 2;
    whole.at(axis) *= world(MPI_Comm_size);
    start.at(axis) = edge_ * rank_;
    part_ = block(whole, start);

    const hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    const hsize_t piece = std::min<hsize_t>(edge_, 64);
    if (has(kChunked)) H5Pset_chunk(list, 3, Shape{piece, piece, piece}.data());
    if (has(kDeflate)) H5Pset_deflate(list, 1);
    if (!has(kIndependent)) H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE);
    dataset_ = must(H5Dcreate2(file_, "field", has(kToFloat) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                               part_, H5P_DEFAULT, list, H5P_DEFAULT));
    H5Pclose(list);
  }

  ~Checkpoint() override {
    // Closing is collective: a rank that has failed would wait for peers that are elsewhere.
    if (std::uncaught_exceptions() > 0) return;
    for (const hid_t id : {dataset_, transfer_, part_, memory_, file_}) H5Idec_ref(id);
  }

  std::string description() const override {
    return std::string(has(kIndependent) ? "independent" : "collective") + " HDF5, " +
           std::to_string(edge_) + "^3 doubles with " + std::to_string(ghosts_) +
           " ghost cells, split along the " + (has(kSlabs) ? "slowest" : "fastest") + " axis" +
           (has(kChunked) ? ", chunked" : "") + (has(kDeflate) ? ", deflated" : "") +
           (has(kToFloat) ? ", stored as floats" : "");
  }

  std::size_t bytes() const override { return edge_ * edge_ * edge_ * sizeof(double); }
  std::vector<std::string> methods() const override { return {"gpuio", "pinned"}; }

  std::optional<double> run(std::size_t method, Direction direction) override {
    const bool by_hand = method == 1;
    const bool reading = direction == Direction::kRead;
    if (by_hand && !pinned_) pinned_ = gpu_.allocate_pinned(extent_);
    // A read must fetch the ghost cells first, or copying back would overwrite them.
    if (by_hand && (!reading || ghosts_ > 0)) copy(Copy::kToHost, pinned_.get());
    call(direction, by_hand ? pinned_.get() : device_.get());
    if (by_hand && reading) copy(Copy::kToDevice, pinned_.get());
    return std::nullopt;
  }

  // The other side of the transfer is HDF5's own work on host memory.
  std::size_t verify(Direction direction, const std::function<void()>& run) override {
    std::vector<double> cells(extent_ / sizeof(double));
    auto* host = reinterpret_cast<std::byte*>(cells.data());
    const auto place = [&](bool on_device) {
      on_device ? copy(Copy::kToDevice, host) : call(Direction::kWrite, host);
    };
    const bool writing = direction == Direction::kWrite;
    pinned_.reset();  // So that it counts in the growth of this run.
    ++step_;
    each_cell(cells, [](double& cell, double right) { cell = right; });
    place(writing);
    std::fill(cells.begin(), cells.end(), kGhost);
    if (!writing) place(true);
    run();
    writing ? call(Direction::kRead, host) : copy(Copy::kToHost, host);
    each_cell(cells, [](double cell, double right) {
      if (cell != right) throw std::runtime_error("wrong data");
    });
    return extent_;
  }

 private:
  static constexpr double kGhost = -1;

  bool has(Trait trait) const { return (traits_ & trait) != 0; }

  hid_t block(const Shape& extent, const Shape& start) const {
    const hid_t space = H5Screate_simple(3, extent.data(), nullptr);
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr,
                             Shape{edge_, edge_, edge_}.data(), nullptr));
    return space;
  }

  void call(Direction direction, void* data) const {
    must(direction == Direction::kWrite
             ? H5Dwrite(dataset_, H5T_NATIVE_DOUBLE, memory_, part_, transfer_, data)
             : H5Dread(dataset_, H5T_NATIVE_DOUBLE, memory_, part_, transfer_, data));
  }

  void copy(Copy way, std::byte* host) {
    gpu_.copy(way, host, device_.get(), extent_);
    gpu_.synchronize();
  }

  // Visits each cell with its right value, which a float can hold.
  template <class Visit>
  void each_cell(std::vector<double>& cells, Visit visit) const {
    auto cell = cells.begin();
    hsize_t serial = step_ * 1009 + rank_ * 100003;
    for (hsize_t z = 0; z < side_; ++z) {
      for (hsize_t y = 0; y < side_; ++y) {
        const bool inside = z - ghosts_ < edge_ && y - ghosts_ < edge_;
        for (hsize_t x = 0; x < side_; ++x)
          visit(*cell++,
                inside && x - ghosts_ < edge_ ? static_cast<double>(++serial % 16777213) : kGhost);
      }
    }
  }

  tools::AppGpu& gpu_;
  unsigned traits_;
  hsize_t edge_;
  hid_t file_;
  hsize_t ghosts_ = has(kNoGhosts) ? 0 : 2;
  hsize_t side_ = edge_ + 2 * ghosts_;
  hsize_t rank_ = world(MPI_Comm_rank);
  hsize_t step_ = 0;
  std::size_t extent_ = side_ * side_ * side_ * sizeof(double);
  tools::Memory device_ = gpu_.allocate_device(extent_);
  tools::Memory pinned_;
  hid_t memory_ = block({side_, side_, side_}, {ghosts_, ghosts_, ghosts_});
  hid_t part_ = -1;
  hid_t transfer_ = H5Pcreate(H5P_DATASET_XFER);
  hid_t dataset_ = -1;
};

}  // namespace
}  // namespace gpuio::bench

gpuio::bench::Experiment* gpuio_bench_new_hdf5(const gpuio::bench::Experiment::Stage& stage) {
  return new gpuio::bench::Checkpoint(stage);
}
