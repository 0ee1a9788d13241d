// A library's checkpoint of a GPU's array: through gpuio, and by a pinned copy followed by the same
// call. Each module compiles its own copy.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "tools/bench/libraries.hpp"

namespace gpuio::bench {

class Checkpoint : public Experiment {
 public:
  std::string description() const override {
    return std::string(has(kIndependent) ? "independent " : "collective ") + library_ + ", " +
           std::to_string(edge_) + "^3 doubles with " + std::to_string(ghosts_) +
           " ghost cells, split along the " + (has(kSlabs) ? "slowest" : "fastest") + " axis" +
           (has(kChunked) ? ", chunked" : "") + (has(kDeflate) ? ", deflated" : "") +
           (has(kToFloat) ? ", stored as floats" : "") +
           (has(kBatch) ? ", as " + std::to_string(variables()) + " variables" : "");
  }

  std::size_t bytes() const override { return edge_ * edge_ * edge_ * sizeof(double); }
  std::vector<std::string> methods() const override { return {"gpuio", "pinned"}; }

  std::optional<double> run(std::size_t method, Direction direction) override {
    const bool by_hand = method == 1;
    const bool reading = direction == Direction::kRead;
    if (by_hand && !pinned_) pinned_ = gpu_.allocate_pinned(extent_);
    // A read must fetch the ghost cells first, or copying back would overwrite them.
    if (by_hand && (!reading || ghosts_ > 0)) copy(tools::Copy::kToHost, pinned_.get());
    call(direction, by_hand ? pinned_.get() : device_.get());
    if (by_hand && reading) copy(tools::Copy::kToDevice, pinned_.get());
    return std::nullopt;
  }

  // The other side of the transfer is HDF5's own work on host memory.
  std::size_t verify(Direction direction, const std::function<void()>& run) override {
    std::vector<double> cells(extent_ / sizeof(double));
    auto* host = reinterpret_cast<std::byte*>(cells.data());
    const auto place = [&](bool on_device) {
      on_device ? copy(tools::Copy::kToDevice, host) : call(Direction::kWrite, host);
    };
    const bool writing = direction == Direction::kWrite;
    pinned_.reset();  // So that it counts in the growth of this run.
    ++step_;
    each_cell(cells, [](double& cell, double right) { cell = right; });
    place(writing);
    std::fill(cells.begin(), cells.end(), kGhost);
    if (!writing) place(true);
    run();
    writing ? call(Direction::kRead, host) : copy(tools::Copy::kToHost, host);
    each_cell(cells, [](double cell, double right) {
      if (cell != right) throw std::runtime_error("wrong data");
    });
    return extent_;
  }

 protected:
  enum Trait : unsigned {
    kSlabs = 1,  // The ranks split the slowest axis, not the fastest.
    kNoGhosts = 2,
    kIndependent = 4,
    kToFloat = 8,
    kChunked = 16,
    kDeflate = 32,
    kBatch = 64,  // The array is many variables of one dimension, one after another.
  };

  Checkpoint(const Stage& stage, const char* library, unsigned more_traits = 0)
      : library_(library),
        traits_(traits_of(stage.workload) | more_traits),
        edge_(std::max(1LL, std::llround((has(kBatch) ? 100 : 256) * std::cbrt(stage.scale)))),
        gpu_(stage.gpu) {}

  virtual void call(Direction direction, double* data) = 0;

  bool has(Trait trait) const { return (traits_ & trait) != 0; }

  // Those of a batch, and where each starts in the array.
  std::size_t variables() const { return std::min<std::size_t>(400, edge_ * edge_ * edge_); }
  std::size_t start_of(std::size_t variable) const {
    return variable * edge_ * edge_ * edge_ / variables();
  }
  std::size_t length_of(std::size_t variable) const {
    return start_of(variable + 1) - start_of(variable);
  }

  template <class Open>
  static auto with_hints(const Hints& hints, Open open) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    const std::unique_ptr<MPI_Info, int (*)(MPI_Info*)> owner(&info, MPI_Info_free);
    for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
    return open(info);
  }

  static std::size_t world(int (*ask)(MPI_Comm, int*)) {
    int value = 0;
    ask(MPI_COMM_WORLD, &value);
    return value;
  }

  const char* library_;
  const unsigned traits_;
  const std::size_t edge_;
  const std::size_t ghosts_ = has(kNoGhosts) ? 0 : 2;
  const std::size_t side_ = edge_ + 2 * ghosts_;
  const std::size_t rank_ = world(MPI_Comm_rank);
  const std::size_t ranks_ = world(MPI_Comm_size);

 private:
  static constexpr double kGhost = -1;

  static unsigned traits_of(const std::string& workload) {
    const std::map<std::string, unsigned> table{{"checkpoint", 0},
                                                {"slabs", kSlabs},
                                                {"no-ghosts", kSlabs | kNoGhosts},
                                                {"independent", kSlabs | kIndependent},
                                                {"chunked", kSlabs | kChunked},
                                                {"float", kSlabs | kToFloat},
                                                {"deflate", kSlabs | kChunked | kDeflate},
                                                {"batch", kSlabs | kNoGhosts | kToFloat | kBatch}};
    return table.at(workload.substr(workload.find('-') + 1));
  }

  void call(Direction direction, std::byte* data) {
    call(direction, reinterpret_cast<double*>(data));
  }

  void copy(tools::Copy way, std::byte* host) {
    gpu_.copy(way, host, device_.get(), extent_);
    gpu_.synchronize();
  }

  // Visits each cell with its right value, which a float can hold.
  template <class Visit>
  void each_cell(std::vector<double>& cells, Visit visit) const {
    auto cell = cells.begin();
    std::size_t serial = step_ * 1009 + rank_ * 100003;
    for (std::size_t z = 0; z < side_; ++z) {
      for (std::size_t y = 0; y < side_; ++y) {
        const bool inside = z - ghosts_ < edge_ && y - ghosts_ < edge_;
        for (std::size_t x = 0; x < side_; ++x)
          visit(*cell++,
                inside && x - ghosts_ < edge_ ? static_cast<double>(++serial % 16777213) : kGhost);
      }
    }
  }

  tools::AppGpu& gpu_;
  std::size_t step_ = 0;
  std::size_t extent_ = side_ * side_ * side_ * sizeof(double);
  tools::Memory device_ = gpu_.allocate_device(extent_);
  tools::Memory pinned_;
};

}  // namespace gpuio::bench
