// A field of floats in a deflated dataset of a new file, from the open to the close: through gpuio,
// and by a pinned copy and the library. Each module compiles its own copy.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <map>
#include <random>
#include <stdexcept>

#include "tools/bench/libraries.hpp"

namespace gpuio::bench {

class CompressedField : public Experiment {
 public:
  static bool runs(const std::string& workload) { return kinds().count(suffix_of(workload)) != 0; }

  ~CompressedField() override {
    if (ranks_ == 1 && rank_ > 0) std::remove(path_.c_str());
  }

  std::string description() const override {
    return std::string(ranks_ > 1 ? "collective " : "serial ") + library_ + ", " +
           std::to_string(edge_) + "^3 " + (kind_.masked ? "masked and rounded" : "rough") +
           " floats, shuffled and deflated at level " + std::to_string(kind_.level) +
           " in chunks of " + std::to_string(chunk_) + "^3, from the open to the close";
  }

  std::size_t bytes() const override { return edge_ * edge_ * edge_ * sizeof(float); }
  std::vector<std::string> methods() const override { return {"gpuio", "pinned"}; }

  std::optional<double> run(std::size_t method, Direction direction) override {
    const bool by_hand = method == 1;
    const bool writing = direction == Direction::kWrite;
    if (by_hand && !pinned_) pinned_ = gpu_.allocate_pinned(bytes());
    // Dropping the last file's pages is no part of writing a new one. Others may still look at it.
    MPI_Barrier(MPI_COMM_WORLD);
    if (writing && (ranks_ == 1 || rank_ == 0)) std::remove(path_.c_str());
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const double thread = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    const double process = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
    if (by_hand && writing) copy(tools::Copy::kToHost, pinned_.get());
    access(direction, by_hand ? pinned_.get() : device_.get(), by_hand);
    if (by_hand && !writing) copy(tools::Copy::kToDevice, pinned_.get());
    const double seconds = MPI_Wtime() - start;
    if (writing) sizes_.at(method) = static_cast<double>(std::filesystem::file_size(path_));
    if (!by_hand) {
      shares_[direction].push_back((cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - thread) /
                                   (cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - process));
    }
    return seconds;
  }

  // The other side of the transfer is the library's own work on host memory.
  std::size_t verify(Direction direction, const std::function<void()>& run) override {
    std::vector<float> right = field();
    std::vector<float> found(right.size());
    const auto raw = [](std::vector<float>& all) {
      return reinterpret_cast<std::byte*>(all.data());
    };
    const bool writing = direction == Direction::kWrite;
    pinned_.reset();  // So that it counts in the growth of this run.
    copy(tools::Copy::kToDevice, raw(writing ? right : found));
    if (!writing) access(Direction::kWrite, raw(right), true);
    run();
    writing ? access(Direction::kRead, raw(found), true) : copy(tools::Copy::kToHost, raw(found));
    if (found != right) throw std::runtime_error("wrong data");
    return bytes();
  }

  std::string note(const Result& result) override {
    std::vector<double>& shares = shares_[result.direction];
    std::sort(shares.begin(), shares.end());
    const auto percent = [](double share) {
      return std::to_string(std::lround(100 * share)) + '%';
    };
    std::string text = percent(shares.at(shares.size() / 2)) + " of the CPU time is the caller's";
    if (result.direction == Direction::kWrite && sizes_[1] > 0)
      text += ", and the file has " + percent(sizes_[0] / sizes_[1]) + " of pinned's size";
    return text;
  }

 protected:
  struct Kind {
    bool masked;
    int level;
    std::size_t chunk;  // Its edge.
  };

  // Unless it is `shared`, each rank has a file.
  CompressedField(const Stage& stage, const char* library, bool shared)
      : kind_(kinds().at(suffix_of(stage.workload))),
        edge_(std::max(1LL, std::llround(256 * std::cbrt(stage.scale)))),
        chunk_(std::min(edge_, kind_.chunk)),
        rank_(world(MPI_Comm_rank)),
        ranks_(shared ? world(MPI_Comm_size) : 1),
        path_(shared || rank_ == 0 ? stage.path : stage.path + '.' + std::to_string(rank_)),
        library_(library),
        gpu_(stage.gpu) {}

  // Opens the file, moves the rank's slab and closes it. `stock` keeps gpuio from compressing.
  virtual void access(Direction direction, std::byte* data, bool stock) = 0;

  const Kind kind_;
  const std::size_t edge_;
  const std::size_t chunk_;
  const std::size_t rank_;
  const std::size_t ranks_;
  const std::string path_;

 private:
  static const std::map<std::string, Kind>& kinds() {
    static const std::map<std::string, Kind> table{{"rough", {false, 1, 64}},
                                                   {"rough-5", {false, 5, 64}},
                                                   {"rough-16k", {false, 1, 16}},
                                                   {"rough-64m", {false, 1, 256}},
                                                   {"masked", {true, 5, 64}}};
    return table;
  }

  static std::string suffix_of(const std::string& name) { return name.substr(name.find('-') + 1); }

  static std::size_t world(int (*ask)(MPI_Comm, int*)) {
    int value = 0;
    ask(MPI_COMM_WORLD, &value);
    return value;
  }

  static double cpu_seconds(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  void copy(tools::Copy way, std::byte* host) {
    gpu_.copy(way, host, device_.get(), bytes());
    gpu_.synchronize();
  }

  // A temperature: waves of 20 K, and noise of 2 K. The masked one has a tenth of the noise, is
  // rounded to 1/64 K, and has netCDF's fill value over a third of each slice.
  std::vector<float> field() {
    std::mt19937 random(++step_ + 1000 * rank_);
    std::vector<float> waves(3 * edge_), all;
    for (std::size_t i = 0; i < waves.size(); ++i) waves[i] = std::sin(static_cast<float>(i) / 19);
    all.reserve(bytes() / sizeof(float));
    for (std::size_t i = 0; i < all.capacity(); ++i) {
      const std::size_t x = i % edge_, y = i / edge_ % edge_, z = i / edge_ / edge_;
      const float smooth = 280 + 13 * waves[x] * waves[edge_ + y] + 7 * waves[z + x / 4];
      const float noise = static_cast<float>(random()) / 0x1p30F - 2;
      const bool land = waves[x + y] * waves[2 * y] > 0.2F;
      all.push_back(!kind_.masked ? smooth + noise
                    : land        ? 9.96921e36F
                                  : std::round(64 * (smooth + noise / 10)) / 64);
    }
    return all;
  }

  const char* library_;
  tools::AppGpu& gpu_;
  std::size_t step_ = 0;
  tools::Memory device_ = gpu_.allocate_device(bytes());
  tools::Memory pinned_;
  std::array<double, 2> sizes_{};
  std::map<Direction, std::vector<double>> shares_;
};

}  // namespace gpuio::bench
