#include "tools/bench/float32.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <filesystem>
#include <stdexcept>

#include "tools/bench/buffer.hpp"
#include "tools/bench/scratch_file.hpp"

namespace gpuio::bench {
namespace {

constexpr int kGhosts = 2;
constexpr int kLanes = 8;  // It divides the edge.
constexpr double kGhost = -1;

// A loop of fixed length is vectorised even at -O2.
template <class From, class To>
void cast_all(const From* from, To* to, std::size_t count) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    std::array<To, kLanes> cast;
    for (int lane = 0; lane < kLanes; ++lane) cast[lane] = static_cast<To>(from[i + lane]);
    std::copy(cast.begin(), cast.end(), to + i);
  }
}

MPI_Datatype interior_of(int edge) {
  const std::array outer{edge + 2 * kGhosts, edge + 2 * kGhosts, edge + 2 * kGhosts};
  const std::array inner{edge, edge, edge};
  const std::array start{kGhosts, kGhosts, kGhosts};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(3, outer.data(), inner.data(), start.data(), MPI_ORDER_C, MPI_DOUBLE,
                           &type);
  return type;
}

template <class Number>
std::byte* bytes_of(std::vector<Number>& numbers) {
  return reinterpret_cast<std::byte*>(numbers.data());
}

class Float32 final : public Experiment {
 public:
  explicit Float32(const Stage& stage)
      : gpu_(stage.gpu),
        edge_(kLanes * std::max(1L, std::lround(32 * std::cbrt(stage.scale)))),
        outer_(edge_ + 2 * std::size_t{kGhosts}),
        cells_(edge_ * edge_ * edge_),
        interior_(interior_of(static_cast<int>(edge_))),
        field_(&gpu_, outer_ * outer_ * outer_ * sizeof(double)),
        scratch_(std::filesystem::path(stage.path).parent_path(),
                 cells_ * sizeof(float) * world_size()) {
    for (const char* kernel : {"auto", "false"}) {
      Hints hints = stage.hints;
      hints.emplace_back("gpuio_kernel", kernel);
      files_.emplace_back(Route::kOrdinary, scratch_.path(), hints)
          .set_representation("gpuio_float32");
    }
    files_.emplace_back(Route::kMpiOwn, scratch_.path(), stage.hints);
  }

  std::string description() const override {
    return std::to_string(edge_) + "^3 doubles inside ghost cells, stored as floats";
  }
  std::size_t bytes() const override { return cells_ * sizeof(float); }
  std::vector<std::string> methods() const override { return {"gpuio", "no-kernel", "pinned"}; }

  std::optional<double> run(std::size_t method, Direction direction) override {
    File& file = files_.at(method);
    if (&file == &files_.back()) {
      by_hand(file, direction);
    } else {
      file.transfer(direction, start(), field_.data(), 1, interior_.get());
    }
    return std::nullopt;
  }

  std::size_t verify(Direction direction, const std::function<void()>& run) override {
    const bool writing = direction == Direction::kWrite;
    const double shift = ++round_ + world_rank() / 3.0;
    std::vector<double> field(field_.size() / sizeof(double), kGhost);
    if (!writing) field_.transfer(Direction::kWrite, 0, bytes_of(field), field_.size());
    std::vector<float> floats(cells_);
    for (std::size_t cell = 0; cell < cells_; ++cell) {
      const double value = static_cast<double>(cell) / 7 + shift;
      floats[cell] = static_cast<float>(value);
      field[place_of(cell)] = writing ? value : floats[cell];
    }
    if (writing) {
      field_.transfer(Direction::kWrite, 0, bytes_of(field), field_.size());
    } else {
      scratch_.transfer(Direction::kWrite, start(), bytes_of(floats), bytes());
    }
    run();
    std::vector<std::byte> found(writing ? bytes() : field_.size());
    if (writing) {
      scratch_.transfer(Direction::kRead, start(), found.data(), found.size());
    } else {
      field_.transfer(Direction::kRead, 0, found.data(), found.size());
    }
    const bool right =
        std::equal(found.begin(), found.end(), writing ? bytes_of(floats) : bytes_of(field));
    if (largest_over_ranks(right ? 0 : 1) != 0)
      throw std::runtime_error("the converted data is wrong");
    return found.size();
  }

 private:
  std::size_t start() const { return bytes() * world_rank(); }

  std::size_t place_of(std::size_t cell) const {
    return ((cell / edge_ / edge_ + kGhosts) * outer_ + cell / edge_ % edge_ + kGhosts) * outer_ +
           cell % edge_ + kGhosts;
  }

  // Its buffers are kept between runs.
  void by_hand(File& file, Direction direction) {
    if (!pinned_) pinned_ = gpu_.allocate_pinned(cells_ * sizeof(double));
    floats_.resize(cells_);
    auto* doubles = reinterpret_cast<double*>(pinned_.get());
    std::byte* first = field_.data() + place_of(0) * sizeof(double);
    const tools::Box box{edge_ * sizeof(double), edge_, edge_, outer_ * sizeof(double),
                         outer_ * outer_ * sizeof(double)};
    if (direction == Direction::kWrite) {
      gpu_.copy_box(tools::Copy::kToHost, pinned_.get(), first, box);
      cast_all(doubles, floats_.data(), cells_);
    }
    file.transfer(direction, start(), bytes_of(floats_), static_cast<int>(cells_), MPI_FLOAT);
    if (direction == Direction::kRead) {
      cast_all(floats_.data(), doubles, cells_);
      gpu_.copy_box(tools::Copy::kToDevice, pinned_.get(), first, box);
      gpu_.synchronize();
    }
  }

  tools::AppGpu& gpu_;
  std::size_t edge_;
  std::size_t outer_;
  std::size_t cells_;
  Datatype interior_;
  Buffer field_;
  ScratchFile scratch_;
  std::deque<File> files_;
  tools::Memory pinned_;
  std::vector<float> floats_;
  int round_ = 0;
};

}  // namespace

std::unique_ptr<Experiment> float32_experiment(const Experiment::Stage& stage) {
  return std::make_unique<Float32>(stage);
}

}  // namespace gpuio::bench
